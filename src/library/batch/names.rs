//! Names for output files and animations, chosen so that no two clips share one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The longest stem of a file's name, in bytes. Disks allow 255, which leaves room for a number and the extension.
const LONGEST_STEM: usize = 200;
/// The names that Windows reserves for devices, whatever the extension. The last two are reserved only with a digit
/// after them.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// Makes a name safe as a file's stem on any system. In particular, it cannot lead to another folder.
pub(super) fn file_stem(name: &str) -> String {
    let safe = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let kept = name.trim_matches(['.', ' ']).char_indices().take_while(|&(at, _)| at < LONGEST_STEM);
    let stem: String = kept.map(|(_, c)| safe(c)).collect();
    let stem = stem.trim_end_matches(['.', ' ']).to_owned();
    let first = stem.split('.').next().unwrap_or_default().to_lowercase();
    let is_device = DEVICES[..4].contains(&&*first)
        || first.strip_suffix(|c: char| c.is_ascii_digit()).is_some_and(|port| DEVICES[4..].contains(&port));
    if stem.is_empty() || is_device { format!("_{stem}") } else { stem }
}

/// Numbers repeated names as `walk_2` and so on, and skips a number if that name is already wanted.
///
/// Letter case makes no difference, as on many disks it does not.
pub(super) fn unique(wanted: Vec<PathBuf>) -> Vec<PathBuf> {
    let key = |path: &Path| path.iter().map(|name| name.to_string_lossy().to_lowercase() + "/").collect::<String>();
    let mut taken: HashSet<String> = wanted.iter().map(|path| key(path)).collect();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    let claim = |path: PathBuf| {
        let number = last_numbers.entry(key(&path)).or_default();
        loop {
            *number += 1;
            if *number == 1 {
                return path;
            }
            let mut numbered = path.clone();
            numbered.as_mut_os_string().push(format!("_{number}"));
            if taken.insert(key(&numbered)) {
                return numbered;
            }
        }
    };
    wanted.into_iter().map(claim).collect()
}

/// Unique names for one file's animations. Clips that share a name get their folders as a prefix, then numbers.
pub(super) fn of_animations(clips: &[(&Path, &str)]) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    clips.iter().for_each(|(_, name)| *counts.entry(name.to_lowercase()).or_default() += 1);
    let wanted = clips.iter().map(|&(folder, name)| {
        let folders = folder.iter().filter(|_| counts[&name.to_lowercase()] > 1);
        (folders.map(|folder| folder.to_string_lossy().into_owned() + "_").collect::<String>() + name).into()
    });
    unique(wanted.collect()).iter().map(|name| name.to_string_lossy().into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_name_stays_one_ordinary_name() {
        let names = ["../../up", "/etc/x", r"C:\x", "..", "NUL", "com1.a", "comic", "a\nb", "pas de bourrée"];
        let stems = ["_.._up", "_etc_x", "C__x", "_", "_NUL", "_com1.a", "comic", "a_b", "pas de bourrée"];
        assert_eq!(names.map(file_stem), stems);
        assert_eq!(file_stem(&"é".repeat(500)).len(), LONGEST_STEM);
    }

    #[test]
    fn numbers_go_round_the_names_that_are_taken() {
        let names = unique(["walk", "Walk", "a/walk", "walk_2", "walk"].map(PathBuf::from).to_vec());
        assert_eq!(names, ["walk", "Walk_3", "a/walk", "walk_2", "walk_4"].map(Path::new));
    }

    #[test]
    fn only_namesakes_get_their_folders() {
        let clips = [("a/b", "walk"), ("c", "walk"), ("c", "run"), ("c", "walk")];
        assert_eq!(
            of_animations(&clips.map(|(folder, name)| (folder.as_ref(), name))),
            ["a_b_walk", "c_walk", "run", "c_walk_2"]
        );
    }
}
