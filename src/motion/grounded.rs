//! A take on a character's stage, with its contacts: all that comes before the first edit.

use retarget_author::draft::Draft;
use retarget_core::anatomy::LimbKind;
use retarget_core::error::{Result, Warning};
use retarget_core::math::rotation::{about, heading};
use retarget_core::math::{Rigid, UP, Vec3, horizontal};
use retarget_core::retarget::finished::Pairing;
use retarget_core::retarget::transfer::transfer;
use retarget_core::source::contact::{self, Contacts};
use retarget_core::source::motion::{Glitch, SourceMotion};
use retarget_core::target::TargetBody;

use crate::{Align, Character, Take};

/// A path shorter than this, in metres, has no clear direction to align by.
const SHORTEST_TRAVEL: f32 = 0.3;

/// A source motion on its floor.
pub(crate) struct Grounded {
    pub source: SourceMotion,
    pub contacts: Contacts,
    warnings: Vec<Warning>,
}

impl Grounded {
    pub fn new(take: &Take, body: &TargetBody, rate: f64, align: Align) -> Result<Self> {
        let mut warnings = Vec::from_iter(Glitch::warning(&take.glitches, &take.raw, &take.calibration));
        let mut source = SourceMotion::new(&take.raw, &take.calibration, rate, &mut warnings)
            .map_err(|error| error.in_file(&take.path))?;
        let placement = placement(&source, body, align);
        source.poses.transform(placement);
        let mut contacts = contact::ground(&mut source, &mut warnings);
        take.performer.iter().for_each(|performer| performer.review(&source, &mut contacts));
        Ok(Self { source, contacts, warnings })
    }

    /// Transfers the motion to a character, along with the extra joints and curves that its take and the character share.
    pub fn draft(self, Character { model, body, layout, .. }: &Character, take: &Take) -> Draft {
        let Self { source, contacts, warnings } = self;
        let poses = transfer(&source, &contacts, body);
        let mut draft = Draft::new(&take.name, source, contacts, poses, warnings);
        let performer = take.performer.as_deref();
        let pairing = Pairing::new((&take.raw, &take.calibration, performer), &draft.source, model, body);
        pairing.keep_limbs(&mut draft.poses);
        draft.extras = pairing.extras(&draft.poses, &layout.keyed);
        draft.curves = pairing.curves(&take.deformation);
        draft
    }
}

/// The turn and shift that put a source motion where it belongs on the target body's stage.
fn placement(source: &SourceMotion, body: &TargetBody, align: Align) -> Rigid {
    let bone_map = &source.rig.bone_map;
    let poses = &source.poses;
    let hips = |frame| horizontal(bone_map.between_sockets(LimbKind::Leg, poses.frame(frame)));

    let travel = hips(poses.frames() - 1) - hips(0);
    let facing = match align {
        Align::None => {
            return Rigid::new(horizontal(body.stage.point(Vec3::zeros())) / body.stride_scale(), body.stage.turn);
        }
        Align::Travel if travel.norm() > SHORTEST_TRAVEL => travel,
        Align::Start | Align::Travel => return placement_at_start(source),
    };
    to_origin(hips(0), facing)
}

/// The turn and shift that start a source motion at the origin, facing +Z, as [`Align::Start`] asks.
pub(crate) fn placement_at_start(SourceMotion { rig, poses, .. }: &SourceMotion) -> Rigid {
    let bone_map = &rig.bone_map;
    let first = poses.frame(0);
    to_origin(horizontal(bone_map.between_sockets(LimbKind::Leg, first)), bone_map.across(first).cross(&UP))
}

fn to_origin(place: Vec3, facing: Vec3) -> Rigid {
    let turn = about(UP, -heading(facing));
    Rigid::new(turn * -place, turn)
}
