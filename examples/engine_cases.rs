//! Writes a take in each kind of output, with the joint positions that a player should show for it.
//!
//! `cargo run --example engine_cases TAKE CHARACTER FOLDER`. The scripts in .ci/ play the folder in other programs.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use mocap_retarget::{Character, Interpolation, Options, RootMotion, SaveOptions, Take};
use serde_json::json;

type Choice = fn(&mut Options, &mut SaveOptions);

const CASES: [(&str, Choice); 8] = [
    ("default", |_, _| {}),
    ("every-frame", |options, _| options.tolerance = 0.0),
    ("cubic", |options, _| options.interpolation = Interpolation::Cubic),
    ("root", |options, _| options.root_motion = RootMotion::Root),
    ("in-place", |options, _| options.root_motion = RootMotion::InPlace),
    ("drop-animations", |_, save| save.drop_animations = true),
    ("animation-only", |_, save| save.animation_only = true),
    ("animation-only-root", |options, save| (options.root_motion, save.animation_only) = (RootMotion::Root, true)),
];

fn main() -> Result<(), Box<dyn Error>> {
    let [take, character, folder] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: engine_cases TAKE CHARACTER FOLDER".into());
    };
    let take = Take::open(take)?;
    let character = Character::open(character)?;
    let height = character.inspection().character.map(|facts| facts.height);
    for (name, choose) in CASES {
        let mut options = Options::default();
        let mut save = SaveOptions::default();
        choose(&mut options, &mut save);
        let motion = character.retarget(&take, &options)?;
        let path = Path::new(folder).join(name);
        let duration = motion.duration();
        let paths = character.joint_paths(&motion)?;
        character.save_with(&[motion], path.with_extension("glb"), &save)?;
        let intended = json!({ "duration": duration, "height": height, "paths": paths });
        fs::write(path.with_extension("json"), intended.to_string())?;
    }
    Ok(())
}
