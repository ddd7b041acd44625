//! The Rust side of `overhead.py`. For each line that names a call, it makes the call and prints the seconds it took.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;
use std::{env, fs, io, slice};

use mocap_retarget::edit::{Mirror, Speed};
use mocap_retarget::{Batch, Character, Map, Options, PointArrays, Result, SkinOptions, Take};

/// The wheel's allocator, so that only the binding is compared.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HERO: &str = "../rigs/hero.gltf";
const WALK: &str = "../mocap/walk.bvh";

fn main() -> Result<()> {
    let Some(folder) = env::args().nth(1).filter(|folder| Path::new(folder).is_dir()) else {
        println!("run `python python/benches/overhead.py`");
        return Ok(());
    };
    let folder = Path::new(&folder);
    let bytes = fs::read(folder.join("joints.f32")).unwrap();
    let positions = bytes.chunks_exact(12).map(bytemuck::pod_read_unaligned).collect();
    let joints = PointArrays { names: Vec::new(), points: 22, positions, rate: 30.0 };
    let hero = Character::open(HERO)?;
    let take = Take::open(WALK)?;
    let plain = Options::default();
    let walk = hero.retarget(&take, &plain)?;
    let mut edited = Options::default();
    edited.edits = vec![Mirror::default().into(), Speed::new(1.2).into()];
    let mut skinning = SkinOptions::default();
    skinning.normals = false;

    for name in io::stdin().lines().map_while(io::Result::ok) {
        let start = Instant::now();
        match name.as_str() {
            "Character" => consume(Character::open(HERO)?),
            "Take" => consume(Take::open(WALK)?),
            "from_positions" => consume(Take::from_positions("take", &joints, &Map::default())?),
            "retarget" => consume(hero.retarget(&take, &plain)?),
            "retarget, two edits" => consume(hero.retarget(&take, &edited)?),
            "report" => consume(hero.measure(&walk)?),
            "vertices" => {
                let mut skinner = hero.skinner(&walk, &skinning)?;
                let mut all = Vec::with_capacity(walk.frames() * skinner.pose(0.0)?.positions().len());
                for frame in 0..walk.frames() {
                    all.extend_from_slice(skinner.pose(frame as f32 / walk.rate())?.positions());
                }
                consume(all);
            }
            "save" => hero.save(slice::from_ref(&walk), folder.join("rust.glb"))?,
            "points to arrays and file" => {
                let motion = hero.retarget(&Take::from_positions("take", &joints, &Map::default())?, &plain)?;
                consume((hero.world_poses(&motion)?, motion.contacts()));
                hero.save(&[motion], folder.join("rust.glb"))?;
            }
            "batch" => {
                let mut batch = Batch::new(["../mocap"], HERO, folder.join("rust"));
                batch.force = true;
                consume(batch.run(|_| {})?);
            }
            _ => panic!("no call is named {name}"),
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn consume<T>(result: T) {
    black_box(result);
}
