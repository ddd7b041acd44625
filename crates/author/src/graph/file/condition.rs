//! What a transition asks of one parameter: `speed > 0.1`, `jump` or `not crouched`.

use std::cmp::Ordering;

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;

use super::{Graph, Kind};

/// Each comparison operator with the orderings that satisfy it. `<=` comes before `<`, which is its prefix.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

#[derive(Debug, Clone)]
pub struct Condition {
    pub parameter: usize,
    orders: &'static [Ordering],
    value: f32,
}

impl Condition {
    pub(super) fn parse(graph: &Graph, text: &str) -> Result<Self> {
        let malformed = || {
            Error::invalid(format!("{} is not a condition", quote(text)))
                .with_help("write one as \"speed > 0.1\", \"jump\" or \"not crouched\", and several as a list")
        };
        let text = text.trim();
        let (text, is_negated) = text.strip_prefix("not ").map_or((text, false), |rest| (rest.trim_start(), true));
        let (name, rest) = text.split_at(text.find(|letter| !is_name_character(letter)).unwrap_or(text.len()));
        let comparison = |&(operator, orders): &(&str, &'static [Ordering])| {
            let value =
                rest.trim().strip_prefix(operator)?.trim().parse().ok().filter(|value: &f32| value.is_finite())?;
            Some((orders, value))
        };
        let (orders, value) = match rest {
            _ if name.is_empty() => return Err(malformed()),
            "" => (&[Ordering::Equal][..], f32::from(!is_negated)),
            _ => OPERATORS.iter().find_map(comparison).filter(|_| !is_negated).ok_or_else(malformed)?,
        };
        let parameter = graph.parameter(name)?;
        match (graph.parameters[parameter].kind, rest.is_empty()) {
            (Kind::Number, true) => {
                Err(Error::invalid(format!("{name} is a number"))
                    .with_help(format!("compare it, as in \"{name} > 0\"")))
            }
            (Kind::Flag | Kind::Trigger, false) => {
                Err(Error::invalid(format!("{name} is no number"))
                    .with_help(format!("write \"{name}\" or \"not {name}\"")))
            }
            _ => Ok(Self { parameter, orders, value }),
        }
    }

    pub fn holds(&self, values: &[f32]) -> bool {
        values[self.parameter].partial_cmp(&self.value).is_some_and(|order| self.orders.contains(&order))
    }
}

/// Whether a parameter's name may hold it. Other characters are reserved for conditions.
pub(super) fn is_name_character(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}
