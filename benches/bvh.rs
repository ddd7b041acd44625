//! Reading BVH, beside the crate bvh_anim: `cargo bench --bench bvh`.
//!
//! Both read the same file from the disk. Ours also turns the angles into quaternions and recognises the skeleton.

use std::fs;
use std::path::Path;

use divan::Bencher;
use divan::counter::BytesCount;
use mocap_retarget::Take;

/// The sample walk this many times over lasts four minutes.
const REPEATS: usize = 48;

fn main() {
    divan::main();
}

fn read_with<T>(bencher: Bencher, read: impl Fn(&Path) -> T) {
    let sample = fs::read_to_string("mocap/walk.bvh").unwrap();
    let (hierarchy, motion) = sample.split_once("Frames:").unwrap();
    let (frame_time, rows) = motion.split_once('\n').unwrap().1.split_once('\n').unwrap();
    let frames = REPEATS * rows.lines().count();
    let text = format!("{hierarchy}Frames: {frames}\n{frame_time}\n{}", rows.repeat(REPEATS));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &text).unwrap();
    bencher.counter(BytesCount::of_str(&text)).bench_local(|| read(file.path()));
}

#[divan::bench(sample_count = 20)]
fn ours(bencher: Bencher) {
    read_with(bencher, |path| Take::open(path).unwrap());
}

#[divan::bench(sample_count = 20)]
fn bvh_anim(bencher: Bencher) {
    read_with(bencher, |path| ::bvh_anim::from_bytes(fs::read(path).unwrap()).unwrap());
}
