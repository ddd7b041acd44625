//! What a joint's name suggests. Names only vote: a few common words, and no list of any producer's spellings.

use super::role::{Digit, LimbKind, Segment, Side};

/// The name's letters in lower case, without a namespace such as `rig:`.
fn letters(name: &str) -> String {
    let own = name.rsplit(':').next().unwrap_or(name);
    let mut letters = own.to_ascii_lowercase();
    letters.retain(|letter| letter.is_ascii_alphabetic());
    letters
}

fn mentions(name: &str, words: &[&str]) -> bool {
    let letters = letters(name);
    words.iter().any(|word| letters.contains(word))
}

/// The name split at punctuation, digits and capitals, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut letters = name.chars().peekable();
    let mut previous = ' ';
    while let Some(letter) = letters.next() {
        let starts_word = previous.is_lowercase() || letters.peek().is_some_and(|next| next.is_lowercase());
        if !letter.is_alphabetic() || (letter.is_uppercase() && starts_word) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words
}

/// The part of a limb that a name speaks of.
pub(super) fn limb_part(name: &str) -> Option<(LimbKind, Segment)> {
    use LimbKind::*;
    use Segment::*;
    // Longer phrases come before the words that they contain.
    const WORDS: [(&[&str], LimbKind, Segment); 8] = [
        (&["toe", "ball"], Leg, Toes),
        (&["foot", "ankle"], Leg, End),
        (&["knee", "shin", "calf", "lowerleg"], Leg, Lower),
        (&["thigh", "upleg", "upperleg"], Leg, Upper),
        (&["hand", "wrist"], Arm, End),
        (&["elbow", "forearm", "lowerarm"], Arm, Lower),
        (&["clav", "collar"], Arm, Clavicle),
        (&["arm"], Arm, Upper),
    ];
    let letters = letters(name).replace("armature", "");
    let found = WORDS.iter().find(|(words, ..)| words.iter().any(|word| letters.contains(word)));
    found.filter(|_| digit(name).is_none() && !is_twist(name)).map(|&(_, kind, segment)| (kind, segment))
}

pub(super) fn side(name: &str) -> Option<Side> {
    words(name).iter().find_map(|word| match word.as_str() {
        word if word == "l" || word.starts_with("left") => Some(Side::Left),
        word if word == "r" || word.starts_with("right") => Some(Side::Right),
        _ => None,
    })
}

pub(super) fn digit(name: &str) -> Option<Digit> {
    const WORDS: [&[&str]; 5] = [&["thumb"], &["index"], &["mid"], &["ring"], &["little", "pinky"]];
    let letters = letters(name).replace("finger", "");
    WORDS.iter().position(|words| words.iter().any(|word| letters.contains(word))).map(|found| Digit::ALL[found])
}

pub(super) fn is_tail(name: &str) -> bool {
    mentions(name, &["tail"])
}

pub(super) fn is_head(name: &str) -> bool {
    mentions(name, &["head"])
}

pub(super) fn is_neck(name: &str) -> bool {
    mentions(name, &["neck"])
}

/// Whether the name is that of a part of a body, and not of a control for one.
pub(super) fn is_anatomical(name: &str) -> bool {
    const TRUNK: [&str; 8] = ["hip", "spine", "waist", "abdomen", "torso", "chest", "neck", "shoulder"];
    const CONTROL: [&str; 8] = ["ctl", "ctrl", "control", "mch", "ik", "fk", "pivot", "offset"];
    let is_part = mentions(name, &TRUNK) || limb_part(name).is_some() || digit(name).is_some();
    is_part && !words(name).iter().any(|word| CONTROL.contains(&word.as_str()))
}

/// From -1 to 1, how much two names suggest that the first joint hangs from the second.
pub(super) fn kinship(child: &str, parent: &str) -> f32 {
    let part = limb_part(parent);
    let is_next = |(kind, segment): (LimbKind, Segment)| {
        part.is_some_and(|above| above.0 == kind && above.1 as u8 + 1 == segment as u8)
    };
    match (digit(child), digit(parent)) {
        (Some(own), Some(theirs)) if own != theirs => -1.0,
        (Some(_), None) => part.map_or(0.0, |part| if part == (LimbKind::Arm, Segment::End) { 1.0 } else { -1.0 }),
        _ => f32::from(letters(child) == letters(parent) || limb_part(child).is_some_and(is_next)),
    }
}

pub(super) fn is_twist(name: &str) -> bool {
    mentions(name, &["twist", "roll"])
}

/// Whether the name is that of a place to attach something, or of the thing attached.
pub(super) fn is_prop(name: &str) -> bool {
    mentions(name, &["prop", "slot", "socket", "weapon", "attach"])
}

/// Whether the name speaks of something that hangs loose, or of something firm; none if of neither.
pub(crate) fn looseness(name: &str) -> Option<bool> {
    const LOOSE: &str = "hair bang braid tail ponytail pigtail ear earring antenna scarf cape cloak skirt ribbon strap";
    const FIRM: &str = "eye eyelid lid brow eyebrow jaw chin tongue teeth lip mouth cheek nose face finger breast \
        sword shield gun rifle ik fk pole ctrl control target";
    let words = words(name.rsplit(':').next().unwrap_or(name));
    let says = |list: &str| {
        words.iter().any(|word| list.split(' ').any(|known| word == known || word.strip_suffix('s') == Some(known)))
    };
    if says(LOOSE) { Some(true) } else { (says(FIRM) || is_twist(name) || is_prop(name)).then_some(false) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_are_read_in_every_common_style() {
        for name in ["LeftArm", "arm.L", "l_arm", "lArm", "LHipJoint", "Bip01 L Arm", "leftarm", "ARM_L"] {
            assert_eq!(side(name), Some(Side::Left), "{name}");
        }
        assert_eq!(side("LowerLeg"), None);
        assert_eq!(side("Root"), None);
    }
}
