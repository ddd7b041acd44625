//! What the library makes of the samples, and of takes derived from them, in physical quantities.

mod acting;
mod broken;
mod bvh;
mod capture;
mod compose;
mod crowd;
mod dressing;
mod edits;
mod game;
mod hands;
mod length;
pub mod playback;
mod poses;
#[cfg(feature = "ragdoll")]
mod ragdoll;
mod samples;
mod shaping;
mod springs;
mod stacking;
mod things;
mod together;
mod warnings;

use std::fs;
use std::sync::{LazyLock, OnceLock};

use bvh::{Bvh, LEG, X, Y, Z};
use mocap_retarget::{Character, ContactSpan, FrameRate, Measure, Motion, Options, Report, Take, WarningKind};
use playback::{Playback, Vector};

const SAMPLES: [&str; 6] = ["walk", "run", "jump", "idle", "clap", "pushup"];
/// The rate of a result, unless it is a run or a test chooses another.
const RATE: f32 = 30.0;

static HERO: LazyLock<Character> = LazyLock::new(|| Character::open("rigs/hero.gltf").unwrap());

fn at_usual_rate(options: &mut Options) {
    options.frame_rate = FrameRate::Fixed(RATE.into());
}

/// A value for each sample, which the first test that needs it makes for all.
struct PerSample<T>([OnceLock<T>; SAMPLES.len()]);

impl<T> PerSample<T> {
    const fn new() -> Self {
        Self([const { OnceLock::new() }; SAMPLES.len()])
    }

    fn get(&self, name: &str, make: impl FnOnce() -> T) -> &T {
        self.0[SAMPLES.iter().position(|&sample| sample == name).unwrap()].get_or_init(make)
    }
}

fn sample(name: &str) -> &'static Take {
    static TAKES: PerSample<Take> = PerSample::new();
    TAKES.get(name, || Take::open(format!("mocap/{name}.bvh")).unwrap())
}

/// A sample on the hero, with the default options.
fn solved(name: &str) -> &'static Outcome<'static> {
    static OUTCOMES: PerSample<Outcome> = PerSample::new();
    OUTCOMES.get(name, || Outcome::of_take(&HERO, sample(name), &Options::default()))
}

/// A take on a character, with its file, and its report once a test has asked for it.
struct Outcome<'a> {
    character: &'a Character,
    motion: Motion,
    report: OnceLock<Report>,
    bytes: Vec<u8>,
    played: Playback,
    /// What it was made of, and that played with a key on every frame, once a test has asked for it.
    recipe: Option<(Take, Options)>,
    exact: OnceLock<Playback>,
}

impl<'a> Outcome<'a> {
    fn of(take: &Bvh) -> Self {
        Self::with(&HERO, take, |_| {})
    }

    fn with(hero: &'a Character, take: &Bvh, choose: impl FnOnce(&mut Options)) -> Self {
        let mut options = Options::default();
        choose(&mut options);
        Self::of_take(hero, &take.take(), &options)
    }

    #[track_caller]
    fn of_take(hero: &'a Character, take: &Take, options: &Options) -> Self {
        Self {
            recipe: Some((take.clone(), options.clone())),
            ..Self::of_motion(hero, hero.retarget(take, options).unwrap())
        }
    }

    fn of_motion(hero: &'a Character, motion: Motion) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result.glb");
        hero.save(std::slice::from_ref(&motion), &path).unwrap();
        let bytes = fs::read(path).unwrap();
        Self {
            character: hero,
            motion,
            report: OnceLock::new(),
            played: Playback::new(&bytes),
            bytes,
            recipe: None,
            exact: OnceLock::new(),
        }
    }

    /// The motion without key reduction, for comparisons that are finer than its tolerance.
    fn exact(&self) -> &Playback {
        self.exact.get_or_init(|| {
            let (take, mut options) = self.recipe.clone().unwrap();
            options.tolerance = 0.0;
            Self::of_take(self.character, &take, &options).played
        })
    }

    fn report(&self) -> &Report {
        self.report.get_or_init(|| self.character.measure(&self.motion).unwrap())
    }

    fn contacts(&self, part: &str) -> Vec<ContactSpan> {
        self.motion.contacts().into_iter().filter(|span| span.part == part).collect()
    }

    /// The warnings about faults in the capture, as one text.
    fn repairs(&self) -> String {
        let repairs = self.motion.warnings().iter().filter(|warning| warning.kind == WarningKind::Capture);
        repairs.map(ToString::to_string).collect()
    }

    /// The factor from the hero's metres to the performer's centimetres, by the length of their legs.
    fn scale(&self) -> f32 {
        LEG / (self.played.rest_length("thigh.L", "shin.L") + self.played.rest_length("shin.L", "foot.L"))
    }

    #[track_caller]
    fn assert_planted(&self) {
        let after = &self.report().after;
        assert_under(mean(&after.sliding_cm_s.feet), 1.0, "sliding, cm/s");
        assert_under(worst(&after.floating_cm.feet), 0.5, "floating, cm");
        assert_under(worst(&after.sinking_cm), 0.5, "sinking, cm");
    }
}

fn mean(measure: &Option<Measure>) -> f32 {
    measure.as_ref().unwrap().mean
}

fn worst(measure: &Option<Measure>) -> f32 {
    measure.as_ref().unwrap().worst
}

pub fn most(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().reduce(f32::max).unwrap()
}

fn frame(time: f32) -> usize {
    (time * RATE).round() as usize
}

/// Rises smoothly from 0 to 1.
pub fn ease(start: f32, end: f32, time: f32) -> f32 {
    let share = ((time - start) / (end - start)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

#[track_caller]
fn assert_under(value: f32, limit: f32, what: &str) {
    assert!(value < limit, "{what}: {value} is not under {limit}");
}

#[track_caller]
fn assert_near(value: f32, expected: f32, tolerance: f32, what: &str) {
    assert!((value - expected).abs() <= tolerance, "{what}: {value} is not within {tolerance} of {expected}");
}
