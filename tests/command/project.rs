//! A scratch project, and the `retarget` command run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

/// A folder that holds mocap/walk.bvh, mocap/run.bvh and rigs/hero.gltf.
pub struct Project(tempfile::TempDir);

pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for sample in ["mocap/walk.bvh", "mocap/run.bvh", "rigs/hero.gltf"] {
            project.write(sample, fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(sample)).unwrap());
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The JSON of a .gltf or a .glb.
    pub fn json(&self, name: &str) -> Value {
        let bytes = self.read(name);
        serde_json::from_slice(&gltf::Glb::from_slice(&bytes).map_or((&bytes).into(), |glb| glb.json)).unwrap()
    }

    /// Writes the hero with some changes to its JSON.
    pub fn write_hero(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut hero = self.json("rigs/hero.gltf");
        change(&mut hero);
        self.write(name, hero.to_string());
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retarget"));
        command.current_dir(self.0.path()).args(arguments.split(' ').filter(|word| !word.is_empty()));
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str, exit_code: i32) -> Printed {
        let assert = self.command(arguments).assert().code(exit_code);
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Printed { out: text(&assert.get_output().stdout), err: text(&assert.get_output().stderr) }
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
