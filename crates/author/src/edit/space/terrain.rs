//! `terrain`: walks a clip from a level floor over a ground mesh.

use std::path::{Path, PathBuf};

use retarget_core::anatomy::{LimbKind, Part};
use retarget_core::data::poses::velocities;
use retarget_core::error::{Error, Result};
use retarget_core::math::rotation::arc;
use retarget_core::math::signal::{interpolated, mean, smoothed, widened};
use retarget_core::math::{FORWARD, LEFT, Quat, Rigid, UP, Vec3, best_by, horizontal, unit};
use retarget_core::source::contact::{Contact, Slope};
use retarget_core::target::TargetBody;
use serde::Deserialize;

use super::stairs;
use crate::draft::ground::Ground;
use crate::draft::moves::{Trajectory, middle};
use crate::draft::{Context, Draft};
use crate::edit::Apply;

/// A sole lies on a slope if no part of the ground under it is farther than this from one plane, in metres, and the
/// plane is no steeper than this tangent. Anything else is a step, and the sole lies level on its top.
const EVEN: f32 = 0.012;
const STEEPEST: f32 = 0.7;
/// A foot over an edge slides by up to this share of its length to stand on one step, in this many tries each way.
const SHUFFLE: (f32, i32) = (0.6, 6);
/// The hips follow the feet's ground smoothly over this long each way, and a swinging foot over this long, in seconds.
pub(crate) const BODY_SMOOTHING: f32 = 0.35;
const SWING_SMOOTHING: f32 = 0.07;
/// A climber leans forwards by this many radians, times the sine of the slope.
const LEAN: f32 = 0.4;

/// Puts each contact on a mesh and lays the soles on its slopes. The hips rise and sink with the feet.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Terrain {
    /// An OBJ or a glTF file, in the character's world.
    pub mesh: PathBuf,
}

impl Terrain {
    /// Walks over the mesh in this file.
    pub fn new(mesh: impl Into<PathBuf>) -> Self {
        Self { mesh: mesh.into() }
    }
}

impl Apply for Terrain {
    fn apply(&self, draft: &mut Draft, context: &Context) -> Result<()> {
        let body = context.body;
        let mut ground = Ground::open(&self.mesh, context)?;
        let bone_map = &body.rig.bone_map;
        let scale = body.stride_scale();
        draft.ride(body, Vec3::zeros());
        stairs::take_one_at_a_time(draft, body, &mut ground);
        let trail = trail(draft, body, &mut ground).map_err(|error| error.at("mesh"))?;

        let mut supports = draft.contacts.supports.clone();
        let mut steps = vec![Vec::new(); bone_map.limbs.len()];
        for (limb, _) in bone_map.limbs.iter().enumerate().filter(|(_, limb)| limb.kind == LimbKind::Leg) {
            let own = supports.iter_mut().filter(|contact| contact.part == Part::End(limb));
            steps[limb] = Foot::new(draft, body, limb, &trail).walk(&mut ground, own);
        }
        for contact in supports.iter_mut().filter(|contact| !bone_map.is_foot(contact.part)) {
            let frame = middle(contact);
            let pose = draft.poses.frame(middle(contact));
            let place = match contact.part {
                Part::End(limb) => bone_map.limbs[limb].tip_in(pose),
                Part::Middle(limb) => bone_map.limbs[limb].points_in(pose)[1],
                Part::Seat => pose[bone_map.hips].translation,
                Part::Back | Part::Head => pose[bone_map.chest()].translation,
            };
            contact.height += ground.height(horizontal(place) + UP * trail[frame].y).unwrap_or(trail[frame].y) / scale;
        }

        // The hips keep nearer to the lower foot, whose leg cannot grow.
        let rises = |frame: usize| steps.iter().filter_map(move |steps| Some(steps.get(frame)?.translation.y));
        let rise = |frame: usize| (mean(rises(frame)) + rises(frame).reduce(f32::min).unwrap_or(0.0)) / 2.0;
        let rises = smoothed(&(0..draft.frames()).map(rise).collect::<Vec<_>>(), draft.poses.frames_in(BODY_SMOOTHING));
        let moves: Vec<Rigid> = rises.iter().map(|&rise| Rigid::shift(UP * rise)).collect();
        draft.restep(body, &moves, |limb, frame, foot| {
            let step = steps[limb][frame];
            Rigid::new(foot.translation + step.translation, step.rotation * foot.rotation)
        });
        lean_in(draft, body, &rises);
        let lowest = trail.iter().map(|point| point.y).chain(steps.iter().flatten().map(|step| step.translation.y));
        let lowest = lowest.map(|height| height / scale).chain(supports.iter().map(Contact::lowest));
        draft.contacts.floor = lowest.fold(draft.contacts.floor, f32::min);
        draft.contacts.supports = supports;
        draft.paths = ground.net(&trail);
        draft.ground = Some(self.mesh.clone());
        Ok(())
    }

    fn files(&self) -> Vec<&Path> {
        vec![&self.mesh]
    }

    fn locate(&mut self, folder: &Path) {
        self.mesh = crate::edit::located(folder, &self.mesh);
    }
}

/// Leans the trunk forwards where the body climbs by these rises, and keeps the head level.
fn lean_in(draft: &mut Draft, body: &TargetBody, rises: &[f32]) {
    let rate = draft.poses.rate;
    let Trajectory { places, leads } = draft.travel(body);
    let path: Vec<Vec3> = places.iter().zip(rises).map(|(place, &rise)| place + UP * rise).collect();
    let lean = |(velocity, lead): (&Vec3, Vec3)| UP.cross(&lead) * (LEAN * unit(*velocity).y.max(0.0));
    let leans: Vec<Vec3> = velocities(&path, rate).iter().zip(leads).map(lean).collect();
    let leans = smoothed(&leans, draft.poses.frames_in(BODY_SMOOTHING));
    draft.posture(body, |rig, frame, pose| {
        if leans[frame] != Vec3::zeros() {
            rig.turn(pose, rig.bone_map.hips, Quat::from_scaled_axis(leans[frame]));
            rig.bone_map
                .head
                .into_iter()
                .for_each(|head| rig.turn(pose, head, Quat::from_scaled_axis(leans[frame] / -2.0)));
        }
    });
}

/// The ground under the hips in each frame.
fn trail(draft: &Draft, body: &TargetBody, ground: &mut Ground) -> Result<Vec<Vec3>> {
    let mut level = 0.0;
    let point = |frame: usize| {
        let place = draft.place(body, frame);
        level = ground.height(place + UP * level).ok_or_else(|| {
            let world = body.stage.turn.inverse() * place / body.stage.scale + body.stage.origin;
            let name = &draft.name;
            let time = frame as f32 / draft.poses.rate;
            Error::invalid(format!(
                "the clip {name:?} is off the mesh at {time:.2} s, at X {:.2} and Z {:.2}",
                world.x, world.z
            ))
            .with_help("the mesh is in the character's world, with Y up; extend it, or trim the clip or give it a path")
        })?;
        Ok(place + UP * level)
    };
    (0..draft.frames()).map(point).collect()
}

/// One foot, as it moves on the level floor.
struct Foot<'a> {
    draft: &'a Draft,
    body: &'a TargetBody,
    limb: usize,
    trail: &'a [Vec3],
    /// How far the heel, the middle and the tip of the sole are ahead of the ankle.
    sole: [f32; 3],
}

impl<'a> Foot<'a> {
    fn new(draft: &'a Draft, body: &'a TargetBody, limb: usize, trail: &'a [Vec3]) -> Self {
        let surface = &body.surface;
        let rest = &body.rig.rest;
        let end = |way: f32| {
            let patch = surface.of_part.get(&Part::End(limb)).map(|&patch| &surface.patches[patch]);
            let ahead = rest[body.rig.bone_map.limbs[limb].last()].rotation * FORWARD;
            let ankle = body.rig.bone_map.limbs[limb].tip_in(rest).dot(&ahead);
            patch.map_or(0.0, |patch| patch.lowest(rest, ahead * way) * way - ankle)
        };
        let (heel, tip) = (end(1.0).min(-0.01), end(-1.0).max(0.01));
        Self { draft, body, limb, trail, sole: [heel, (heel + tip) / 2.0, tip] }
    }

    /// The ankle in a frame, and the way that the foot points along the floor.
    fn at(&self, frame: usize) -> (Vec3, Vec3) {
        let limb = &self.body.rig.bone_map.limbs[self.limb];
        let pose = self.draft.poses.frame(frame);
        (limb.tip_in(pose), unit((pose[limb.last()].rotation * LEFT).cross(&UP)))
    }

    /// The ground at an offset from the ankle. A foot beside the mesh has that of the hips.
    fn height(&self, ground: &mut Ground, frame: usize, offset: Vec3) -> f32 {
        let level = self.trail[frame].y;
        ground.height(horizontal(self.at(frame).0 + offset) + UP * level).unwrap_or(level)
    }

    /// Where the foot stands best: the shift of its ankle from a frame's place, and the ground's gradient there.
    fn foothold(&self, ground: &mut Ground, frame: usize) -> (Vec3, Vec3) {
        let ahead = self.at(frame).1;
        let length = self.sole[2] - self.sole[0];
        let aside = UP.cross(&ahead);
        let shifts = || {
            (0..=SHUFFLE.1)
                .flat_map(|step| [-step, step])
                .map(|step| ahead * (length * SHUFFLE.0 * step as f32 / SHUFFLE.1 as f32))
        };
        for shift in shifts() {
            let [heel, centre, tip] = self.sole.map(|along| self.height(ground, frame, shift + ahead * along));
            let [left, right] = [1.0, -1.0]
                .map(|side| self.height(ground, frame, shift + ahead * self.sole[1] + aside * (side * length / 6.0)));
            let gradient = ahead * ((tip - heel) / length) + aside * ((left - right) * 3.0 / length);
            let bulges = [heel + tip, left + right].map(|sum| centre - sum / 2.0);
            if bulges.iter().all(|bulge| bulge.abs() < EVEN) && gradient.norm() < STEEPEST {
                let height = centre.max((heel + tip) / 2.0) - gradient.dot(&ahead) * self.sole[1];
                return (shift + UP * height, gradient);
            }
        }
        // On a tread that is shorter than the foot, the heel or the toes hang over its edge.
        let heights =
            |ground: &mut Ground, shift: Vec3| self.sole.map(|along| self.height(ground, frame, shift + ahead * along));
        let is_borne = |&shift: &Vec3| {
            let [heel, centre, tip] = heights(ground, shift);
            (heel.max(tip) - centre).abs() < EVEN
        };
        let shift = shifts().find(is_borne).unwrap_or_default();
        (shift + UP * heights(ground, shift).into_iter().fold(f32::MIN, f32::max), Vec3::zeros())
    }

    /// Puts its contacts on the ground. Returns the ankle's shift and the foot's tilt in each frame.
    fn walk<'c>(&self, ground: &mut Ground, contacts: impl Iterator<Item = &'c mut Contact>) -> Vec<Rigid> {
        let poses = &self.draft.poses;
        let scale = self.body.stride_scale();
        let mut known: Vec<Option<(Vec3, Vec3)>> = vec![None; poses.frames()];
        for contact in contacts {
            let flattest = best_by(contact.frames.clone(), |&frame| -self.at(frame).0.y).unwrap_or(0);
            let (shift, gradient) = self.foothold(ground, flattest);
            let ankle = self.at(flattest).0;
            for frame in contact.frames.clone() {
                // The foot rolls about its sole, so the ankle follows the slope's own turn.
                let on_sole = self.at(frame).0 - horizontal(ankle) - UP * contact.height * scale;
                known[frame] = Some((shift + tilt(gradient) * on_sole - on_sole, gradient));
            }
            contact.height += shift.y / scale;
            let at = horizontal(ankle + shift) / scale;
            contact.slope = (gradient.norm() > 1e-3).then_some(Slope { at, gradient });
        }
        // A swing that the clip's start or end cuts short leads to the ground under it.
        let mut passed = known.clone();
        for frame in [0, known.len() - 1] {
            passed[frame].get_or_insert_with(|| {
                let (shift, gradient) = self.foothold(ground, frame);
                (UP * shift.y, gradient)
            });
        }
        let filled = |value: &dyn Fn(&(Vec3, Vec3)) -> Vec3| {
            let along =
                |axis| interpolated(&passed.iter().map(|known| Some(value(known.as_ref()?)[axis])).collect::<Vec<_>>());
            let [x, y, z] = [0, 1, 2].map(along);
            (0..known.len()).map(|frame| Vec3::new(x[frame], y[frame], z[frame])).collect::<Vec<_>>()
        };
        let (mut shifts, gradients) = (filled(&|known| known.0), filled(&|known| known.1));

        // A swinging foot rises in time for whatever it passes over.
        let lack = |frame: usize| {
            let (ankle, ahead) = self.at(frame);
            let raised = shifts[frame].y + (ankle.y - self.body.ankle_height).max(0.0) / 2.0;
            let lacks = self.sole.map(|along| {
                self.height(ground, frame, shifts[frame] + ahead * along)
                    - gradients[frame].dot(&ahead) * along
                    - raised
            });
            if known[frame].is_some() { 0.0 } else { lacks.into_iter().fold(0.0, f32::max) }
        };
        let lacks = (0..known.len()).map(lack).collect::<Vec<_>>();
        let radius = poses.frames_in(SWING_SMOOTHING);
        let most = |frame: usize| {
            let near = lacks[widened(&(frame..frame + 1), radius, lacks.len())].iter().copied().fold(0.0, f32::max);
            if known[frame].is_some() { 0.0 } else { near }
        };
        let lifts = smoothed(&(0..known.len()).map(most).collect::<Vec<_>>(), radius);
        for frame in (0..known.len()).filter(|&frame| known[frame].is_none()) {
            shifts[frame].y += lifts[frame];
        }
        shifts.into_iter().zip(gradients).map(|(shift, gradient)| Rigid::new(shift, tilt(gradient))).collect()
    }
}

/// The turn from level ground to ground of this gradient.
fn tilt(gradient: Vec3) -> Quat {
    arc(UP, UP - gradient)
}
