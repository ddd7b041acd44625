//! Words for messages: quotations from a file, and what a misspelt word was meant to be.

/// How many characters of a file a message quotes: enough to find the place, few enough for one line.
const QUOTE_CHARS: usize = 40;
/// Only this many characters are compared, as the work grows with the square of the length.
const COMPARED_CHARS: usize = 100;
/// A typo changes at most one character in this many. With more, unrelated words begin to pass.
const CHARS_PER_EDIT: usize = 3;
/// Words begin or end alike by chance, so a part needs this many characters, and this many for each edit.
const CHARS_IN_PART: usize = 4;
/// A message lists this many choices.
const LISTED: usize = 30;

/// A piece of a file, short and printable enough for a message.
pub fn quote(text: &str) -> String {
    let mut chars = text.chars();
    let start: String = chars.by_ref().take(QUOTE_CHARS).collect();
    format!("{:?}", if chars.next().is_some() { start + "..." } else { start })
}

/// The choice most like `word`, in any letter case: the first, if several are as near, and none if none is near.
pub fn nearest<T: AsRef<str>>(word: &str, choices: impl IntoIterator<Item = T>) -> Option<T> {
    let plain = |text: &str| text.chars().take(COMPARED_CHARS).flat_map(char::to_lowercase).collect::<String>();
    let word = plain(word);
    let scored = choices.into_iter().filter_map(|choice| {
        let other = plain(choice.as_ref());
        // Edits find a slip of the fingers, and shared pairs of letters a forgotten prefix.
        let score = strsim::normalized_damerau_levenshtein(&word, &other) + strsim::sorensen_dice(&word, &other);
        is_near(&word, &other).then_some((score, choice))
    });
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, choice)| choice)
}

/// The help for a word that is none of the choices: the nearest, or else what they are.
pub fn suggestion<T: AsRef<str>>(word: &str, choices: impl IntoIterator<Item = T>) -> String {
    let choices: Vec<T> = choices.into_iter().collect();
    match nearest(word, &choices) {
        Some(nearest) => format!("the nearest is {}", nearest.as_ref()),
        None if choices.is_empty() => "there is none to choose from".to_owned(),
        None => format!("the choices are {}", listed(&choices)),
    }
}

/// The first choices, with commas between them.
pub fn listed<T: AsRef<str>>(choices: impl IntoIterator<Item = T>) -> String {
    let mut choices = choices.into_iter();
    let first: Vec<String> = choices.by_ref().take(LISTED).map(|choice| choice.as_ref().to_owned()).collect();
    first.join(", ") + choices.next().map_or("", |_| ", ...")
}

/// Whether one word is a typo for the other, or for its start or its end.
fn is_near(a: &str, b: &str) -> bool {
    let edits = strsim::generic_damerau_levenshtein::<char>;
    let [a, b] = [a, b].map(|word| word.chars().collect::<Vec<_>>());
    let (short, long) = if a.len() <= b.len() { (&a, &b) } else { (&b, &a) };
    let ends = [&long[..short.len()], &long[long.len() - short.len()..]];
    let is_part = |end: &&[char]| edits(short, end) * CHARS_IN_PART <= short.len();
    edits(short, long) * CHARS_PER_EDIT <= long.len() || short.len() >= CHARS_IN_PART && ends.iter().any(is_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_slips_and_forgotten_prefixes() {
        assert_eq!(nearest("haed", ["hips", "head", "neck"]), Some("head"));
        assert_eq!(nearest("lefthand", ["rig:LeftHandThumb1", "rig:LeftHand", "rig:RightHand"]), Some("rig:LeftHand"));
        assert_eq!(nearest("hpis", ["mixamorig:Head", "mixamorig:Hips"]), Some("mixamorig:Hips"));
        assert_eq!(nearest::<&str>("head", []), None);
    }

    #[test]
    fn a_word_that_is_near_nothing_gets_the_choices() {
        assert_eq!(suggestion("tomato", ["from", "to"]), "the choices are from, to");
        assert_eq!(nearest("", ["head"]), None);
        assert!(suggestion("tail", (0..99).map(|number| number.to_string())).ends_with("28, 29, ..."));
    }

    #[test]
    fn quotes_are_short_and_printable() {
        assert_eq!(quote("a\x1b"), r#""a\u{1b}""#);
        assert!(quote(&"é".repeat(500)).ends_with("é...\""));
    }
}
