//! Where a clip starts on the stage, and which way it faces.

use retarget_author::draft::Draft;
use retarget_core::anatomy::LimbKind;
use retarget_core::math::rotation::{about, heading};
use retarget_core::math::{Rigid, UP, Vec3, horizontal};
use retarget_core::retarget::transfer::{RootTakes, SHORTEST_TRAVEL};
use retarget_core::source::motion::{Calibration, SourceMotion};
use retarget_core::target::TargetBody;

use crate::Align;

/// Whether a take stays as its animator placed it.
pub(super) fn keeps_heading(calibration: &Calibration, align: Align) -> bool {
    calibration.home.is_some() && matches!(align, Align::Auto | Align::None)
}

/// The turn and shift that put a source motion where it belongs on the stage, as far as that is known without its
/// contacts.
pub(super) fn of_take(source: &SourceMotion, calibration: &Calibration, body: &TargetBody, align: Align) -> Rigid {
    let on_stage = |world: Rigid| {
        Rigid::new(body.stage.floor(world.translation) / body.stride_scale(), body.stage.turn * world.rotation)
    };
    match (align, calibration.home) {
        (Align::None, _) => on_stage(Rigid::identity()),
        (Align::Auto, Some(home)) => on_stage(body.stage.home()) * home.inverse(),
        (Align::Travel, _) => along_travel(source, Vec3::zeros()),
        _ => at_start(source),
    }
}

/// Aligns a cycle: one that a take turns out to be, or one that was cut from it. Only now is its way known.
pub(super) fn align_cycle(draft: &mut Draft, body: &TargetBody, align: Align) {
    let by = match align {
        Align::None => return,
        Align::Auto if draft.keeps_heading => return,
        Align::Auto => {
            to_origin(hips(&draft.source, 0), draft.traveller(body).travel(RootTakes::default()).headings[0])
        }
        Align::Travel => along_travel(&draft.source, draft.contacts.belt),
        Align::Start => at_start(&draft.source),
    };
    draft.transform(body, Rigid::new(by.translation * body.stride_scale(), by.rotation));
}

/// The turn and shift that start a source motion at the origin, facing +Z.
pub(crate) fn at_start(source: &SourceMotion) -> Rigid {
    to_origin(hips(source, 0), heading(source.rig.bone_map.across(source.poses.frame(0)).cross(&UP)))
}

/// Those that start it at the origin, and make it travel along +Z over a floor that moves as a `belt`.
fn along_travel(source: &SourceMotion, belt: Vec3) -> Rigid {
    let last = source.poses.frames() - 1;
    let way = hips(source, last) - hips(source, 0) - belt * last as f32 / source.poses.rate;
    if way.norm() > SHORTEST_TRAVEL { to_origin(hips(source, 0), heading(way)) } else { at_start(source) }
}

fn hips(source: &SourceMotion, frame: usize) -> Vec3 {
    horizontal(source.rig.bone_map.between_sockets(LimbKind::Leg, source.poses.frame(frame)))
}

fn to_origin(place: Vec3, heading: f32) -> Rigid {
    let turn = about(UP, -heading);
    Rigid::new(turn * -place, turn)
}
