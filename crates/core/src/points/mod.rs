//! From points to joint angles, by one method for joints and for markers.
//!
//! Each point that is used marks a [`Landmark`], as its name, its [`layout`] or its place in a tree tells. Their `paths`
//! lose their `gaps` and their `noise`. `body` finds the joints' centres among them, and from those the lengths of the bones. `pose`
//! gives each frame a first pose, and `fit` refines all of them together with the solver.

mod body;
mod fit;
mod gaps;
mod landmark;
pub mod layout;
mod noise;
mod paths;
mod pose;
mod toes;

use self::body::{ARMS, Centres, HIPS, LEGS, LIMBS};
pub use self::landmark::{Landmark, Landmarks, by_names};
use self::paths::Paths;
pub use self::toes::bend_toes;
use crate::anatomy::{LimbKind, Role, RoleOverrides, Segment, Side, template};
use crate::data::clip::{LocalClip, RawTake, Track};
use crate::data::gaps::{Sample, bridge};
use crate::data::points::Points;
use crate::data::poses::WorldClip;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind, WarningUnit};
use crate::math::rotation::signed_like;
use crate::math::signal::{mean, median, percentile};
use crate::math::{Quat, Rigid, Vec3, centroid, unit};
use crate::source::motion::Calibration;

/// Markers beside the joints are moved onto them this many times, each by the turns that the time before gave.
const PASSES: usize = 2;
/// Noise and misses from these sizes on are worth a warning, in metres on the standard body.
const NOTABLE_NOISE: f32 = 0.003;
const NOTABLE_MISS: f32 = 0.05;
/// Hips that stay this near one place, beyond their noise, were put there by the producer, in metres.
const CENTRED: f32 = 0.003;

pub const MAP_HELP: &str = "name them under [source.points], and pass that with --map; `retarget inspect FILE --write-map map.toml` lists them";

/// Whether a take is only points: several of its joints move on their parents, and none turns on one.
pub fn are_all_of(RawTake { skeleton, clip, .. }: &RawTake) -> bool {
    let is_flat = skeleton.parents().iter().all(Option::is_none);
    let below =
        || clip.tracks.iter().zip(skeleton.parents()).filter(|(_, parent)| parent.is_some()).map(|(track, _)| track);
    let moves = |track: &&Track| track.translations.iter().any(|place| *place != track.translations[0]);
    let is_unturned = |track: &Track| track.rotations.iter().all(|turn| *turn == track.rotations[0]);
    skeleton.len() > LIMBS.len() && (is_flat || below().all(is_unturned) && below().filter(moves).count() > LIMBS.len())
}

/// The landmarks of points that hang together as a skeleton does, by its shape and the `given` roles.
pub fn by_tree(raw: &RawTake, given: &RoleOverrides) -> Result<Landmarks> {
    let bone_map = Calibration::of(raw, given, None)?.recognised.bone_map;
    let mut landmarks: Landmarks =
        bone_map.roles().into_iter().filter_map(|(role, joint)| Some((Landmark::of_role(role)?, joint))).collect();
    // A foot without toes ends in a tip that does as well.
    for leg in bone_map.limbs_of(LimbKind::Leg) {
        let tip = (0..raw.skeleton.len()).find(|&joint| leg.end.is_some() && raw.skeleton.parents()[joint] == leg.end);
        if let Some((toe, tip)) = Landmark::named(&format!("{}Toe", leg.side.name())).zip(tip) {
            landmarks.entry(toe).or_insert(tip);
        }
    }
    Ok(landmarks)
}

/// A take on the [`template`], in the units and axes of the points, with their body's lengths.
pub fn fit(points: &Points, landmarks: &Landmarks, warnings: &mut Vec<Warning>) -> Result<RawTake> {
    let mut paths = Paths::new(points, landmarks);
    let ratios = paths.bones().map(|(end, [from, to])| from.distance(to) / template::offset(end).norm());
    let size =
        median(ratios).filter(|size| size.is_normal()).ok_or_else(|| lacking("no limb is found among its points"))?;
    paths.transform(|place| place / size);
    paths.drop_strays();
    let kept = paths.trim();
    let mut warn = |message: String| warnings.push(Warning::new(WarningKind::Capture, message));
    if kept.len() < points.frames() {
        let [start, end] = [kept.start, points.frames() - kept.end].map(|frames| frames as f64 / points.rate);
        warn(format!("left out {start:.2} s at the start and {end:.2} s at the end, where the body is mostly missing"));
    }
    let hidden = 100.0 * mean(paths.of.values().flat_map(|path| &path.seen).map(|seen| 1.0 - seen));
    if hidden > 0.0 {
        warn(format!("bridged the points where they are missing or stray, which is {hidden:.1}% of the time"));
    }
    paths.bridge();
    paths.slow_down();
    let noise = paths.noise();
    paths.calm(noise);
    let mut centres = Centres::new(&paths, None);
    check(&centres, &mut warn)?;
    if is_mirrored(&centres, paths.frames) {
        warn("the knees and feet point backwards, so the axes were taken to be left-handed, and X was mirrored".into());
        paths.transform(|place| Vec3::new(-place.x, place.y, place.z));
        centres = Centres::new(&paths, None);
    }
    let mut turns = pose::turns(&paths, &centres);
    for _ in (0..PASSES).filter(|_| paths.of.keys().any(|own| own.kind() == landmark::Kind::Beside)) {
        centres = Centres::new(&paths, Some(&turns));
        turns = pose::turns(&paths, &centres);
    }
    let offsets = centres.offsets(paths.frames);
    let (poses, miss) = fit::poses(&paths, &centres, &offsets, &turns);
    if !poses.iter().flatten().all(|bone| (bone.translation.sum() + bone.rotation.w).is_finite()) {
        return Err(lacking("no body fits its points"));
    }
    let mut note = |is_notable: bool, message: &str, amount: f32| {
        let warning = Warning::new(WarningKind::Capture, message.replace("{}", &format!("{:.1} cm", amount * 100.0)));
        warnings.extend(is_notable.then(|| warning.with_size(amount, WarningUnit::ScaledMetres)));
    };
    note(noise > NOTABLE_NOISE, "calmed {} of noise in the points", noise);
    note(miss > NOTABLE_MISS, "a joint is usually {} from its point; see which is which with `retarget inspect`", miss);

    let mut tracks = tracks(&poses, &offsets, paths.rate);
    let absences = paths.long_absences();
    for Track { translations, rotations } in tracks.tracks.iter_mut().filter(|_| !absences.is_empty()) {
        bridge(rotations, &absences, paths.rate as f32);
        if translations.len() > 1 {
            bridge(translations, &absences, paths.rate as f32);
        }
    }
    if is_centred(&centres, paths.frames, noise) {
        tracks.tracks[HIPS].translations.truncate(1);
    }
    tracks.tracks.iter_mut().flat_map(|track| &mut track.translations).for_each(|place| *place *= size);
    let mut roles = body::roles();
    for toes in Side::BOTH.map(|side| Role::Limb(LimbKind::Leg, side, Segment::Toes)) {
        roles.push(toes);
        tracks.tracks.push(Track::constant(Rigid::shift(template::offset(toes) * size)));
    }
    template::take(&roles, tracks, size)
}

/// Whether the points show where the feet point.
pub fn show_feet(points: &Points, landmarks: &Landmarks) -> bool {
    let is_seen = |&point: &usize| !points.paths[point].iter().all(Vec3::is_lost);
    let is_on_foot =
        |own: &Landmark| own.kind() == landmark::Kind::Cue && matches!(own.bone(), Role::Limb(LimbKind::Leg, ..));
    landmarks.iter().any(|(landmark, point)| is_on_foot(landmark) && is_seen(point))
}

fn lacking(cause: &str) -> Error {
    Error::new(ErrorKind::Unrecognised, cause).with_help(MAP_HELP)
}

/// Refuses a body without hips, and names the parts that another lacks.
fn check(centres: &Centres, warn: &mut impl FnMut(String)) -> Result<()> {
    let has_thigh = LEGS.iter().any(|leg| centres.0[leg.upper + 1].is_some());
    if centres.girdle(LEGS, 0).is_none() {
        return Err(lacking("the hips are not found among its points"));
    } else if centres.girdle(ARMS, 0).is_none() && !has_thigh {
        return Err(lacking("neither the shoulders nor the knees are found among its points"));
    }
    let missing = centres.0.iter().zip(body::roles()).filter(|(path, _)| path.is_none());
    let missing = missing.filter_map(|(_, role)| Landmark::of_role(role).filter(|own| own.is_centre()));
    let missing: Vec<String> = missing.map(|landmark| landmark.to_string()).collect();
    if !missing.is_empty() {
        warn(format!("no point marks {}, so the limbs there are held still", missing.join(", ")));
    }
    Ok(())
}

/// Whether the knees bend forwards, as they seem to if the axes are left-handed.
fn is_mirrored(centres: &Centres, frames: usize) -> bool {
    let bend = |frame: usize, upper: usize| {
        let [hip, knee, ankle] =
            [centres.at(upper, frame)?, centres.at(upper + 1, frame)?, centres.at(upper + 2, frame)?];
        Some(unit(knee - hip).cross(&unit(ankle - knee)).dot(&unit(centres.girdle(LEGS, frame)?.1)))
    };
    // A knee that is locked bends a little the wrong way.
    const LOCKED: f32 = 0.15;
    let bends = || (0..frames).flat_map(|frame| LEGS.map(|leg| bend(frame, leg.upper))).flatten();
    let [least, most] = [0.05, 0.95].map(|share| percentile(bends(), share).unwrap_or(0.0));
    least + most < 0.0 && least < -LOCKED
}

fn is_centred(centres: &Centres, frames: usize, noise: f32) -> bool {
    let hips = || (0..frames).filter_map(|frame| Some(centres.girdle(LEGS, frame)?.0));
    let middle = centroid(hips());
    percentile(hips().map(|place| (place - middle).norm()), 0.9).is_some_and(|sway| sway < CENTRED + 1.5 * noise)
}

fn tracks(poses: &WorldClip, offsets: &[Vec3], rate: f64) -> LocalClip {
    let track = |(bone, parent): (usize, Option<usize>)| {
        let mut last = Quat::identity();
        let rotations = poses.iter().map(|pose| {
            let above = parent.map_or(Quat::identity(), |parent| pose[parent].rotation);
            last = signed_like(above.inverse() * pose[bone].rotation, last);
            last
        });
        let translations = if parent.is_some() { vec![offsets[bone]] } else { poses.path(bone, Vec3::zeros()) };
        Track { translations, rotations: rotations.collect() }
    };
    LocalClip { rate, frames: poses.frames(), tracks: body::parents().into_iter().enumerate().map(track).collect() }
}
