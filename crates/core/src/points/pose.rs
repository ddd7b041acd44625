//! A first pose for each frame, straight from the joints: every bone points where they say, and turns as a body's
//! usually does where they say nothing.

use super::body::{ARMS, BONES, CHEST, Centres, HEAD, HIPS, LEGS, LIMBS, Limb, NECK, Turns};
use super::landmark::{Kind, Landmark};
use super::paths::{Path, Paths};
use crate::anatomy::limits::{Range, socket_centre};
use crate::anatomy::{LimbKind, Role, Segment};
use crate::math::fairing::{Fairing, VALUE, VELOCITY};
use crate::math::rotation::{about, aligning, angle_about, arc, best_fit, log, slerp, twist};
use crate::math::signal::smoothstep;
use crate::math::{FORWARD, LEFT, Quat, UP, Vec3, angle_between, centroid, reject, unit};

/// Of the angle between the trunk and the thighs, the pelvis takes the first share towards the thighs, and the chest
/// the second away from them.
const RHYTHM: (f32, f32) = (0.25, 0.15);
/// A limb's plane tells nothing of its roll below the first bend, and all from the second, in radians.
const TELLING_BEND: (f32, f32) = (0.12, 0.5);
/// Beside a limb's plane, the weights on its roll of habit, of the way that the foot points, and of markers on its hinge.
const HABIT: f64 = 0.002;
const FOOT: f64 = 0.05;
const HINGE_MARKERS: f64 = 0.3;
/// A roll that its plane tells is smoothed over this long, in seconds. One that only habit tells changes far more slowly.
const ROLL_TIME: f64 = 0.015;
/// A hip or a shoulder can roll this much beyond its usual range, if the limb's plane insists, in radians.
const SUPPLE: f32 = 0.5;
/// A foot, a hand or a head goes with the bone before it as firmly as landmarks this far apart would turn it, in metres.
const FOLLOWS: f32 = 0.01;
/// An arm that was not captured hangs this far from the side, and bends by this much, in radians.
const HANGING: (f32, f32) = (0.15, 0.25);

/// The rotations in each frame. There must be both hips, and either both shoulders or a knee.
pub(super) fn turns(paths: &Paths, centres: &Centres) -> Vec<Turns> {
    let thighs = |frame: usize| -> Vec3 {
        let thigh = |leg: &Limb| Some(unit(centres.at(leg.upper + 1, frame)? - centres.at(leg.upper, frame)?));
        LEGS.iter().filter_map(thigh).sum()
    };
    let standing = standing(paths, centres);
    let trunk = |frame: usize| {
        let (hips, across) = centres.girdle(LEGS, frame).unwrap_or((Vec3::zeros(), LEFT));
        let (along, shoulders) = centres.girdle(ARMS, frame).map_or((standing, across), |(at, line)| (at - hips, line));
        let pelvis = aligning((LEFT, UP), (across, along));
        // Thighs go farther forwards than back, so the angle's seam is behind the trunk's line.
        let thighs = pelvis.inverse() * thighs(frame);
        let flexion = (std::f32::consts::FRAC_PI_2 - angle_about(LEFT, FORWARD, thighs))
            * smoothstep(0.0, 1.0, thighs.yz().norm());
        let pelvis = pelvis * about(LEFT, -RHYTHM.0 * flexion);
        let chest = aligning((LEFT, UP), (shoulders, along)) * about(LEFT, RHYTHM.1 * flexion);
        let mut turns = [chest; BONES];
        (HIPS..CHEST).for_each(|bone| turns[bone] = slerp(pelvis, chest, bone as f32 / CHEST as f32));
        turns
    };
    let mut turns: Vec<Turns> = (0..paths.frames).map(trunk).collect();
    turn_head(paths, &mut turns);
    for limb in LIMBS {
        turn_limb(limb, paths, centres, &mut turns);
    }
    turns
}

/// Up for a body without a trunk: the way from its lowest joints to its hips, over the whole take.
fn standing(paths: &Paths, centres: &Centres) -> Vec3 {
    let leg = |leg: Limb, frame: usize| {
        Some(centres.at(leg.upper, frame)? - centres.at(leg.upper + 2, frame).or(centres.at(leg.upper + 1, frame))?)
    };
    centroid((0..paths.frames).flat_map(|frame| LEGS.map(|own| leg(own, frame))).flatten())
}

/// The landmarks that show how a bone is turned.
fn cues(paths: &Paths, bone: Role) -> Vec<(Vec3, &Path)> {
    let is_cue = |own: &Landmark| own.bone() == bone && matches!(own.kind(), Kind::Cue | Kind::Beside);
    paths.of.iter().filter(|(own, _)| is_cue(own)).map(|(own, path)| (own.offset(), path)).collect()
}

/// The head's own joint is never known, so its landmarks must show its turn among themselves.
fn turn_head(paths: &Paths, turns: &mut [Turns]) {
    let cues = cues(paths, Role::Head);
    let middle = centroid(cues.iter().map(|(offset, _)| *offset));
    for (frame, turns) in turns.iter_mut().enumerate().filter(|_| cues.len() >= 3) {
        let seen = centroid(cues.iter().map(|(_, path)| path.places[frame]));
        let pairs = cues.iter().map(|(offset, path)| (offset - middle, path.places[frame] - seen));
        let head = best_fit(pairs, Some((turns[CHEST], FOLLOWS)));
        let range = Range::usual(Role::Head);
        turns[NECK] = turns[CHEST] * within(slerp(Quat::identity(), turns[CHEST].inverse() * head, 0.5), UP, range);
        turns[HEAD] = turns[NECK] * within(turns[NECK].inverse() * head, UP, range);
    }
}

fn turn_limb(limb @ Limb { kind, side, upper }: Limb, paths: &Paths, centres: &Centres, turns: &mut [Turns]) {
    let (along, hinge) = (kind.along(side), kind.hinge(side));
    let girdle = if kind == LimbKind::Leg { HIPS } else { CHEST };
    let direction = |bone: usize, frame: usize| Some(unit(centres.at(bone + 1, frame)? - centres.at(bone, frame)?));
    if direction(upper, 0).is_none() {
        let (hanging, bend) = if kind == LimbKind::Leg {
            (Quat::identity(), 0.0)
        } else {
            (arc(along, along * HANGING.0 - UP), HANGING.1)
        };
        for turns in turns {
            turns[upper] = turns[girdle] * hanging;
            (turns[upper + 1], turns[upper + 2]) =
                (turns[upper] * about(hinge, bend), turns[upper] * about(hinge, bend));
        }
        return;
    }
    // The bone swings from the middle of its range, which it is never opposite to.
    let centre = socket_centre(kind, side);
    let mut bones = Vec::with_capacity(turns.len());
    for (frame, turns) in turns.iter_mut().enumerate() {
        let first = direction(upper, frame).unwrap_or_default();
        bones.push([first, direction(upper + 1, frame).unwrap_or(first)]);
        let middle = turns[girdle] * centre;
        turns[upper] = arc(middle * along, first) * middle;
    }

    let rolls = rolls(limb, paths, &bones, turns, girdle);
    let end = Role::Limb(kind, side, Segment::End);
    let cues = cues(paths, end);
    let bend_range = Range::usual(Role::Limb(kind, side, Segment::Lower)).bend.unwrap_or_default();
    for (frame, ((turns, [first, second]), roll)) in turns.iter_mut().zip(bones).zip(rolls).enumerate() {
        turns[upper] *= about(along, roll);
        let bend = angle_about(turns[upper] * hinge, first, second);
        // A limb that is folded shut may seem to have gone on round.
        let bend = if bend < -std::f32::consts::FRAC_PI_2 { -bend } else { bend };
        turns[upper + 1] = turns[upper] * about(hinge, bend.clamp(bend_range[0], bend_range[1] + SUPPLE / 2.0));
        turns[upper + 2] = turns[upper + 1];
        if let Some(joint) = centres.at(upper + 2, frame).filter(|_| !cues.is_empty()) {
            let pairs = cues.iter().map(|(offset, path)| (*offset, path.places[frame] - joint));
            let turned = turns[upper + 1].inverse() * best_fit(pairs, Some((turns[upper + 1], FOLLOWS)));
            turns[upper + 2] *= within(turned, along, Range::usual(end));
        }
    }
}

/// The roll of a limb's first bone in each frame, from the swing that it has in `turns`. Where the limb is straight, the
/// roll goes smoothly from what was seen before to what is seen after, and in time to what is natural.
fn rolls(
    Limb { kind, side, upper }: Limb,
    paths: &Paths,
    bones: &[[Vec3; 2]],
    turns: &[Turns],
    girdle: usize,
) -> Vec<f32> {
    let (along, hinge) = (kind.along(side), kind.hinge(side));
    let role = |segment: Segment| Role::Limb(kind, side, segment);
    let [least, most] = Range::usual(role(Segment::Upper)).twist.unwrap_or_default();
    let markers = cues(paths, role(Segment::Lower));
    let toe = cues(paths, role(Segment::End)).into_iter().find(|(offset, _)| kind == LimbKind::Leg && offset.z > 0.1);
    let foot = toe.zip(paths.near(role(Segment::End)));

    let unknown = vec![None; turns.len()];
    let mut fairing = Fairing::new(&unknown);
    for (frame, (turns, &[first, second])) in turns.iter().zip(bones).enumerate() {
        let roll_to = |axis: Vec3| angle_about(first, turns[upper] * hinge, axis);
        let mut wish = |axis: Vec3, weight: f64| {
            fairing.wish(frame, VALUE, roll_to(axis).clamp(least - SUPPLE, most + SUPPLE), weight);
        };
        let habit = arc(turns[girdle] * along, first) * turns[girdle] * hinge;
        wish(habit, HABIT);
        if let [(outer, outer_path), (inner, inner_path)] = markers[..] {
            wish((outer_path.places[frame] - inner_path.places[frame]) * (outer - inner).dot(&hinge), HINGE_MARKERS);
        }
        if let Some(((_, toe), ankle)) = foot {
            let forwards = reject(toe.places[frame] - ankle.places[frame], second);
            wish(forwards.cross(&second), FOOT * f64::from(smoothstep(0.02, 0.1, forwards.norm())));
        }
        // A plane that no socket could roll to is that of a limb which is bent the wrong way.
        let plane = first.cross(&second);
        let beyond = (roll_to(plane) - most).max(least - roll_to(plane));
        let bend = angle_between(first, second);
        let is_possible =
            1.0 - smoothstep(0.0, SUPPLE, beyond) * (1.0 - smoothstep(TELLING_BEND.1, 2.0 * TELLING_BEND.1, bend));
        wish(plane, f64::from(smoothstep(TELLING_BEND.0, TELLING_BEND.1, bend).powi(2) * is_possible));
    }
    fairing.calm(VELOCITY, (ROLL_TIME * paths.rate).powi(2));
    fairing.solve()
}

/// A rotation on its parent, with its swing and its twist about the bone kept within a supple body's range.
fn within(turn: Quat, along: Vec3, range: Range) -> Quat {
    let twisted = twist(turn, along);
    let swing = log(turn * about(along, -twisted));
    let [least, most] = range.twist.unwrap_or_default();
    let swing = swing.cap_magnitude(range.swing.unwrap_or_default() + SUPPLE / 2.0);
    Quat::new(swing) * about(along, twisted.clamp(least, most))
}
