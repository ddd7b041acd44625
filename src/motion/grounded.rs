//! A take on a character's stage, with its contacts: all that comes before the first edit.

use std::f32::consts::FRAC_PI_4;

use retarget_author::draft::Draft;
use retarget_core::anatomy::{Limb, LimbKind};
use retarget_core::error::{Result, Warning};
use retarget_core::math::rotation::{about, heading, snapped};
use retarget_core::math::{UP, Vec3};
use retarget_core::retarget::constrain::End;
use retarget_core::retarget::finished::Pairing;
use retarget_core::retarget::transfer::transfer;
use retarget_core::source::contact::{self, Contacts};
use retarget_core::source::motion::{Glitch, SourceMotion};

use super::placement;
use crate::{Align, Character, Options, Take};

/// An animator's cycle in place that goes this nearly along an axis or a diagonal is meant to, in radians.
const NEARLY_STRAIGHT: f32 = 0.1;

/// A source motion on its floor.
pub(crate) struct Grounded<'a> {
    pub source: SourceMotion,
    pub contacts: Contacts,
    take: &'a Take,
    character: &'a Character,
    align: Align,
    warnings: Vec<Warning>,
}

impl<'a> Grounded<'a> {
    pub fn new(take: &'a Take, character: &'a Character, rate: f64, options: &Options) -> Result<Self> {
        let (calibration, body, align) = (&take.calibration, &character.body, options.align);
        let mut warnings = Vec::from_iter(Glitch::warning(&take.glitches, &take.raw, calibration));
        let mut source = SourceMotion::with_cycle(&take.raw, calibration, rate, options.cycle, &mut warnings)
            .map_err(|error| error.in_file(&take.path))?;
        let placement = placement::of_take(&source, calibration, body, align);
        source.poses.transform(placement);
        let mut contacts = contact::ground(&mut source, &mut warnings);
        let course = heading(placement.rotation.inverse() * contacts.belt);
        let veer = snapped(course, FRAC_PI_4) - course;
        if calibration.home.is_some() && veer.abs() < NEARLY_STRAIGHT {
            contacts.belt = about(UP, veer) * contacts.belt;
        }
        take.performer.iter().for_each(|performer| performer.review(&source, &mut contacts));
        Ok(Self { source, contacts, take, character, align, warnings })
    }

    /// Transfers the motion to the character, along with the extra joints and curves that it shares with the take.
    pub fn draft(self) -> Draft {
        let Self { source, contacts, take, character, align, warnings } = self;
        let Character { model, body, layout, .. } = character;
        let poses = transfer(&source, &contacts, body);
        let mut draft = Draft::new(&take.name, source, contacts, poses, warnings);
        let performer = take.performer.as_deref();
        let pairing = Pairing::new((&take.raw, &take.calibration, performer), &draft.source, model, body);
        pairing.keep_limbs(&mut draft.poses);
        draft.extras = pairing.extras(&draft.poses, &layout.keyed);
        draft.curves = pairing.curves(&take.deformation);
        draft.keeps_heading = placement::keeps_heading(&take.calibration, align);
        if draft.source.is_loop || draft.contacts.belt != Vec3::zeros() {
            placement::align_cycle(&mut draft, body, align);
        }
        if performer.is_some() {
            draft.ends = [0, draft.frames() - 1].map(|frame| end(&draft, frame, take, character)).into();
        }
        draft
    }
}

/// A frame of finished animation as it would be if it were a clip by itself.
fn end(draft: &Draft, frame: usize, take: &Take, Character { model, body, .. }: &Character) -> End {
    let performer = take.performer.as_deref();
    let mut source = draft.source.part(&(frame..frame + 1));
    let mut contacts = contact::ground(&mut source, &mut Vec::new());
    performer.iter().for_each(|performer| performer.review(&source, &mut contacts));
    let mut still = transfer(&source, &contacts, body);
    Pairing::new((&take.raw, &take.calibration, performer), &source, model, body).keep_limbs(&mut still);

    // The roll of a limb follows from the frames before, and stays as it is.
    let pose = draft.poses.frame(frame).to_vec();
    let mut alone = pose.clone();
    for bone in body.rig.bone_map.limbs_of(LimbKind::Arm).filter(|arm| arm.end.is_some()).flat_map(Limb::extremity) {
        body.rig.orient(&mut alone, bone, still.frame(0)[bone].rotation);
    }
    End { pose, alone, contacts }
}
