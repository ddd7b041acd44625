//! Names that stay unique.

use std::collections::HashMap;

/// Godot loops a clip whose name has one of these endings, so a number goes before them.
const LOOP_ENDINGS: [&str; 2] = ["_loop", "-loop"];

/// The names that are taken, each with the last number that was tried after it.
pub(crate) struct Names(HashMap<String, usize>);

impl Names {
    pub fn new(taken: impl Iterator<Item = String>) -> Self {
        Self(taken.map(|name| (name, 1)).collect())
    }

    /// Takes `name`, or else the first of `name_2`, `name_3` and so on that is free.
    pub fn claim(&mut self, name: &str) -> String {
        let split = LOOP_ENDINGS.iter().find_map(|&ending| Some((name.strip_suffix(ending)?, ending)));
        let (stem, ending) = split.unwrap_or((name, ""));
        let mut unique = name.to_owned();
        let mut number = self.0.get(name).copied().unwrap_or(1);
        while self.0.contains_key(&unique) {
            number += 1;
            unique = format!("{stem}_{number}{ending}");
        }
        self.0.extend([(name.to_owned(), number), (unique.clone(), 1)]);
        unique
    }
}
