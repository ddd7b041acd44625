//! Takes with known contacts, on puppets whose build differs from the performer's.
//!
//! Each test knows when and where its take touches, and measures the skin in the written file. The limits are what an
//! animator accepts, and a plain transfer of the rotations must miss them. Run with `--nocapture` for the figures.

mod builds;
mod clearance;
mod performer;
mod skin;
mod supports;
mod touches;

use std::fs;

use mocap_retarget::{Character, Options, Take, Warning};

use self::skin::Skin;
use crate::skeletons::puppet::Puppet;

const HANDS: [&str; 2] = ["leftHand", "rightHand"];

/// A take on a puppet, with its contacts kept and as a plain transfer.
struct Comparison {
    solved: Skin,
    plain: Skin,
    /// The warnings of the solved motion.
    warnings: Vec<Warning>,
}

impl Comparison {
    fn new(bvh: &str, puppet: &Puppet) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let take = folder.path().join("take.bvh");
        fs::write(&take, bvh).unwrap();
        let take = Take::open(take).unwrap();
        let character = Character::open(puppet.write(folder.path())).unwrap();
        let written = |contacts: bool| {
            let mut options = Options::default();
            options.contacts = contacts;
            let path = folder.path().join(format!("{contacts}.glb"));
            let motion = character.retarget(&take, &options).unwrap();
            let warnings = motion.warnings().to_vec();
            character.save(&[motion], &path).unwrap();
            (Skin::new(&fs::read(path).unwrap()), warnings)
        };
        let (solved, warnings) = written(true);
        Self { solved, plain: written(false).0, warnings }
    }

    /// Asserts that a fault is under a limit in the result, and over it in the plain transfer.
    #[track_caller]
    fn assert_mended(&self, what: &str, limit: f32, fault: impl Fn(&Skin) -> f32) {
        let solved = fault(&self.solved);
        let plain = fault(&self.plain);
        println!("{what}: {solved:.2}, and {plain:.2} in the plain transfer");
        assert!(solved < limit, "{what}: {solved} is not under {limit}");
        assert!(plain > limit, "{what}: the plain transfer has only {plain}, so the limit of {limit} proves nothing");
    }

    /// Asserts that a fault is under a limit in the result, so that mending one fault has not made another.
    #[track_caller]
    fn assert_avoided(&self, what: &str, limit: f32, fault: impl Fn(&Skin) -> f32) {
        let solved = fault(&self.solved);
        println!("{what}: {solved:.2}");
        assert!(solved < limit, "{what}: {solved} is not under {limit}");
    }
}
