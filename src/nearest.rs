//! Finds what a misspelt word was meant to be.

/// Only this many characters are compared, as the work grows with the square of the length.
const COMPARED_CHARS: usize = 100;

/// The choice most like `word`, in any letter case: the first, if several are as near.
pub(crate) fn nearest<T: AsRef<str>>(word: &str, choices: impl IntoIterator<Item = T>) -> Option<T> {
    let plain = |text: &str| text.chars().take(COMPARED_CHARS).flat_map(char::to_lowercase).collect::<String>();
    let word = plain(word);
    let scored = choices.into_iter().map(|choice| {
        let other = plain(choice.as_ref());
        // Edits find a slip of the fingers, and shared pairs of letters a forgotten prefix.
        (strsim::normalized_damerau_levenshtein(&word, &other) + strsim::sorensen_dice(&word, &other), choice)
    });
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, choice)| choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_and_forgotten_prefixes() {
        assert_eq!(nearest("haed", ["hips", "head", "neck"]), Some("head"));
        assert_eq!(nearest("lefthand", ["rig:LeftHandThumb1", "rig:LeftHand", "rig:RightHand"]), Some("rig:LeftHand"));
        assert_eq!(nearest::<&str>("head", []), None);
    }
}
