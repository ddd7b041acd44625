//! The `retarget` command.

use mocap_retarget::{Character, Options, Take};

fn main() -> Result<(), String> {
    run().map_err(|error| error.to_string())
}

fn run() -> mocap_retarget::Result<()> {
    let args: Vec<String> = std::env::args().collect();
    if args[1] == "roles" {
        println!(
            "{}",
            if args[2].ends_with("bvh") { Take::open(&args[2])?.debug() } else { Character::open(&args[2])?.debug() }
        );
        return Ok(());
    }
    let (take, character) = (Take::open(&args[1])?, Character::open(&args[2])?);
    let mut options = Options::default();
    options.contacts = args.len() < 6;
    let motion = character.retarget(&take, &options)?;
    motion.warnings().iter().for_each(|warning| eprintln!("{warning}"));
    character.save(&[motion], &args[4])
}
