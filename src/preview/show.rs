//! A character and its motions, or an asset and its animations, as the data that a preview shows.

use std::ops::Range;

use retarget_core::anatomy::{LimbKind, Part, standard};
use retarget_core::data::animation::Animation;
use retarget_core::data::poses::WorldClip;
use retarget_core::data::user_constraint::{UserConstraint, UserConstraintKind};
use retarget_core::error::{Result, Warning};
use retarget_core::math::signal::runs;
use retarget_core::math::{FORWARD, UP, Vec3, best_by, horizontal};
use retarget_core::quality::Report;
use retarget_core::source::contact::Contact;
use retarget_core::source::motion::SourceMotion;
use retarget_core::target::TargetBody;
use retarget_preview::{Faults, Mark, Moment, Notes, Pin, Preview, PreviewClip, Source, Span, bodily_points};

use crate::{Asset, Character, Fault, Flaw, Motion, Spot};

/// The frames a second at which an asset's animation is stepped, since its keys need not be evenly spaced.
const ASSET_RATE: f32 = 30.0;
/// The skin within this height of a part's lowest point makes its footprint, in metres on the stage.
const PRINT_DEPTH: f32 = 0.05;
/// Half the least length and width of a print, so that a part without skin leaves one too.
const LEAST_PRINT: f32 = 0.03;

pub(crate) fn of_character<'a>(
    character: &'a Character,
    motions: &[Motion],
    warnings: &mut Vec<Warning>,
) -> Result<Preview<'a>> {
    let Character { model, body, .. } = character;
    let measured = |motion: &Motion| {
        let worst = worst(character, motion)?;
        Ok(PreviewClip {
            plain: character.plain(motion),
            ghost: ghost(character, motion),
            worst,
            ..act(character, motion)
        })
    };
    Ok(Preview {
        title: title(&character.path),
        model,
        appearance: character.document.appearance(model, warnings)?,
        floor: body.stage.origin.y,
        height: standard::HEIGHT / body.stage.scale,
        forward: body.stage.turn.inverse() * FORWARD,
        focus: body.rig.bones[body.rig.bone_map.hips].joint,
        acts: motions.iter().map(measured).collect::<Result<_>>()?,
        notes: Notes::default(),
    })
}

/// A motion as a clip of a preview, without what is slow to make: the plain transfer, the ghost and the worst moments.
pub(crate) fn act(character: &Character, motion: &Motion) -> PreviewClip {
    let body = &character.body;
    let belt = belt(motion, &character.body);
    PreviewClip {
        pins: motion
            .user_constraints
            .iter()
            .flat_map(|user_constraint| pins(user_constraint, motion.poses.rate, body))
            .collect(),
        paths: motion.paths.iter().map(|path| path.iter().map(|&at| body.stage.to_world(at)).collect()).collect(),
        source: Some(source(&motion.source, body)),
        belt: body.stage.turn.inverse() * belt / body.stage.scale,
        marks: motion.contacts.supports.iter().filter_map(|contact| mark(contact, &motion.poses, belt, body)).collect(),
        ..PreviewClip::bare(
            character.baker().played(&motion.baked).into_owned(),
            motion.duration(),
            motion.source.poses.rate,
        )
    }
}

/// The motion without its edits, which takes a solve of its own; none if it has no edits.
pub(crate) fn ghost(character: &Character, motion: &Motion) -> Option<Animation> {
    Some(character.model.animation(motion.name(), character.baker().clip(&motion.unedited_poses(character)?)))
}

/// Measures a motion, and gives the worst moment of each fault in the result and in the plain transfer. The faults have
/// the same names as in reports and limits.
pub(crate) fn worst(character: &Character, motion: &Motion) -> Result<Faults> {
    let report = character.measure(motion)?;
    let moment = |Flaw { fault, value, spot, .. }| {
        let Spot { frame, bone, .. } = spot?;
        Some(Moment { fault: fault.to_string(), unit: fault.unit(), value, is_mean: fault.is_mean(), frame, bone })
    };
    let moments = |of: fn(Fault, &Report) -> Option<Flaw>| {
        Fault::ALL.into_iter().filter_map(|fault| moment(of(fault, &report).filter(Flaw::is_telling)?)).collect()
    };
    Ok(Faults { solved: moments(Fault::of), plain: moments(Fault::of_plain) })
}

/// The preview of an asset's animations. Its skeleton is not recognised, so it is taken to stand on its lowest point
/// and to face +Z, as glTF asks.
pub(crate) fn of_asset<'a>(
    asset: &'a Asset,
    animations: &[&Animation],
    warnings: &mut Vec<Warning>,
) -> Result<Preview<'a>> {
    let model = &asset.model;
    let points = bodily_points(model, &model.rest_world(), usize::MAX);
    let [width, height, depth] = [0, 1, 2].map(|axis| Span::of(points.iter().map(|point| point[axis])));
    // What is flat is as tall as it is wide, and a single point gets any size.
    let sizes = [height.length(), width.length().max(depth.length()), 1.0];
    let act = |&animation: &&Animation| PreviewClip::bare(animation.clone(), animation.duration(), ASSET_RATE);
    Ok(Preview {
        title: title(&asset.path),
        model,
        appearance: asset.document.appearance(model, warnings)?,
        floor: height.low,
        height: sizes.into_iter().find(|size| size.is_normal()).unwrap_or(1.0),
        forward: FORWARD,
        focus: fork(asset),
        acts: animations.iter().map(act).collect(),
        notes: Notes::default(),
    })
}

fn title(path: &std::path::Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The bone for the camera to follow: the first from which several others branch, as the hips do. A root above it may
/// not travel with the body.
fn fork(asset: &Asset) -> usize {
    let nodes = &asset.model.nodes;
    let parents = asset.model.skeleton.parents();
    let bones = || (0..nodes.len()).filter(|&joint| nodes[joint].is_bone);
    let mut branches = vec![0; nodes.len()];
    bones().filter_map(|bone| parents[bone]).for_each(|parent| branches[parent] += 1);
    bones().find(|&bone| branches[bone] > 1).or(bones().next()).unwrap_or(0)
}

/// The floor's velocity on the stage.
fn belt(motion: &Motion, body: &TargetBody) -> Vec3 {
    motion.contacts.belt * body.stride_scale()
}

pub(crate) fn source(source: &SourceMotion, body: &TargetBody) -> Source {
    let (rig, bone_map) = (&source.rig, &source.rig.bone_map);
    let bones = rig.main_bones();
    // Each point is a bone and a place on it: first the joints, then the tips that no joint marks.
    let mut points: Vec<(usize, Vec3)> = (0..bones).map(|bone| (bone, Vec3::zeros())).collect();
    points.extend(
        bone_map
            .head
            .filter(|_| !bone_map.is_creature())
            .map(|head| (head, UP * (standard::HEAD_CENTRE + standard::HEAD_RADIUS))),
    );
    points.extend(bone_map.limbs.iter().map(|limb| match (limb.kind, limb.toes) {
        _ if bone_map.is_creature() => (limb.last(), limb.tip),
        (LimbKind::Arm, _) => (limb.last(), limb.tip + limb.along() * standard::HAND_LENGTH),
        (LimbKind::Leg, Some(toes)) => (toes, FORWARD * standard::TOE_LENGTH),
        (LimbKind::Leg, None) => (limb.last(), limb.tip + FORWARD * standard::BALL_LENGTH - UP * source.ankle_height),
    }));
    let joined = (0..bones).filter_map(|bone| Some([rig.bones[bone].parent?, bone]));
    let sticks = joined.chain((bones..points.len()).map(|tip| [points[tip].0, tip])).collect();
    let scale = body.stride_scale();
    let frames = source
        .poses
        .iter()
        .map(|pose| points.iter().map(|&(bone, place)| body.stage.to_world(pose[bone].point(place) * scale)).collect());
    Source { sticks, frames: frames.collect(), stature: scale }
}

/// The footprint of a contact: the extent of the part's patch of skin, in the frame in which it lies flattest.
pub(crate) fn mark(contact: &Contact, poses: &WorldClip, belt: Vec3, body: &TargetBody) -> Option<Mark> {
    let bone_map = &body.rig.bone_map;
    let patch = &body.surface.patches[*body.surface.of_part.get(&contact.part)?];
    let along = |frame: usize, direction: Vec3| {
        patch.places(poses.frame(frame)).iter().map(|place| place.dot(&direction)).collect::<Vec<_>>()
    };
    let frame = best_by(contact.frames.clone(), |&frame| -along(frame, UP).iter().sum::<f32>())?;

    let pointing = match contact.part {
        part if bone_map.is_foot(part) => FORWARD,
        Part::End(limb) | Part::Middle(limb) => bone_map.limbs[limb].along(),
        Part::Seat | Part::Back | Part::Head => UP,
    };
    let front = horizontal(poses.frame(frame)[patch.bone].rotation * pointing).try_normalize(1e-3).unwrap_or(FORWARD);
    let side = UP.cross(&front);
    let heights = along(frame, UP);
    let top = Span::of(heights.iter().copied()).low + PRINT_DEPTH;
    let [length, width] = [front, side].map(|direction| {
        let points = along(frame, direction).into_iter().zip(heights.iter().copied());
        Span::of(points.filter(|&(_, height)| height <= top).map(|(place, _)| place))
    });
    let half = |span: Span| (span.length() / 2.0 + patch.margin).max(LEAST_PRINT) / body.stage.scale;
    let time = |frame: usize| frame.min(poses.frames() - 1) as f32 / poses.rate;
    let place = front * length.middle() + side * width.middle() + UP * contact.height * body.stride_scale();
    Some(Mark {
        part: bone_map.describe(contact.part),
        start: time(contact.frames.start),
        end: time(contact.frames.end),
        stuck: contact.stuck,
        joint: body.rig.bones[patch.bone].joint,
        place: body.stage.to_world(place - belt * time(frame)),
        half_length: body.stage.turn.inverse() * front * half(length),
        half_width: half(width),
    })
}

/// A pin to draw for each span in which a user constraint holds a point at a place.
fn pins(user_constraint: &UserConstraint, rate: f32, body: &TargetBody) -> Vec<Pin> {
    let pin = |frames: Range<usize>| Pin {
        start: frames.start as f32 / rate,
        end: (frames.end - 1) as f32 / rate,
        places: user_constraint.targets[frames]
            .iter()
            .map(|target| body.stage.to_world(target.place.translation))
            .collect(),
    };
    let holds = user_constraint
        .targets
        .iter()
        .map(|target| user_constraint.kind == UserConstraintKind::Place && target.weight > 0.0);
    runs(holds).into_iter().map(pin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Take};

    /// The sample walk, with its even progress taken out of the root's first three channels.
    fn walk_in_place() -> Take {
        let text = std::fs::read_to_string("mocap/walk.bvh").unwrap();
        let lines: Vec<&str> = text.lines().collect();
        let (header, rows) = lines.split_at(lines.iter().position(|line| line.starts_with("Frame Time")).unwrap() + 1);
        let numbers = |row: &&str| row.split_whitespace().map(|word| word.parse().unwrap()).collect();
        let rows: Vec<Vec<f32>> = rows.iter().map(numbers).collect();
        let last = rows.len() - 1;
        let mut lines: Vec<String> = header.iter().map(|&line| line.to_owned()).collect();
        for (frame, mut row) in rows.iter().cloned().enumerate() {
            for axis in [0, 2] {
                row[axis] -= (rows[last][axis] - rows[0][axis]) * frame as f32 / last as f32;
            }
            lines.push(row.iter().map(f32::to_string).collect::<Vec<_>>().join(" "));
        }
        let file = tempfile::Builder::new().suffix(".bvh").tempfile().unwrap();
        std::fs::write(&file, lines.join("\n")).unwrap();
        Take::open(&file).unwrap()
    }

    #[test]
    fn on_a_belt_a_print_stays_under_its_foot() {
        let hero = Character::open("rigs/hero.gltf").unwrap();
        let motion = hero.retarget(&walk_in_place(), &Options::default()).unwrap();
        let show = of_character(&hero, &[motion], &mut Vec::new()).unwrap();
        let act = &show.acts[0];
        assert!(act.belt.norm() > 0.3 * show.height && act.marks.len() > 2);
        for mark in &act.marks {
            for time in [0.1, 0.5, 0.9].map(|share| mark.start + (mark.end - mark.start) * share) {
                let ankle = hero.model.play(&act.animation, time)[mark.joint].translation;
                let gap = horizontal(mark.place + act.belt * time - ankle).norm();
                assert!(gap < mark.half_length.norm(), "{} at {time} s is {gap} from its print", mark.part);
            }
        }
    }
}
