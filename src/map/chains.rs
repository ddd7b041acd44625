//! The chains of a creature: `[source.legs]`, `[source.chains]`, and the same under `target`.

use std::collections::BTreeMap;
use std::path::Path;

use retarget_core::anatomy::{CreatureChains, SPINE};
use retarget_core::error::{Error, Result};
use retarget_formats::toml::Item;

use super::parse::joint_choice;
use super::{Entry, Joint};

pub(super) const KEYS: [&str; 2] = ["legs", "chains"];

const ENDS_HELP: &str = "give its first and its last joint, such as [\"Thigh\", \"Paw\"]";

/// The joints that were written for each leg and for each other chain, by its name. No list is empty.
#[derive(Debug, Clone, Default)]
pub(crate) struct Chains {
    legs: BTreeMap<String, Vec<Entry>>,
    others: BTreeMap<String, Vec<Entry>>,
}

impl Chains {
    /// From the tables with the [`KEYS`].
    pub(super) fn parse(tables: &[Item], path: &Path) -> Result<Self> {
        let mut chains = Self::default();
        for table in tables {
            for item in table.items()? {
                let entry = |element: &Item| {
                    let choice = joint_choice(element);
                    let error =
                        || element.error(format!("{} holds something that is not a joint", item.key), ENDS_HELP);
                    Ok(Entry { choice: choice.ok_or_else(error)?, file: path.to_owned(), line: element.line() })
                };
                let entries = item.elements().iter().map(entry).collect::<Result<Vec<_>>>()?;
                let is_leg = table.key == "legs";
                if entries.len() < 1 + usize::from(is_leg) {
                    return Err(item.error(format!("{} has too few joints", item.key), ENDS_HELP));
                }
                if is_leg { &mut chains.legs } else { &mut chains.others }.insert(item.key.to_owned(), entries);
            }
        }
        Ok(chains)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.legs.is_empty() && self.others.is_empty()
    }

    pub(super) fn extend(&mut self, later: Self) {
        self.legs.extend(later.legs);
        self.others.extend(later.others);
    }

    /// Looks the joints up among those of the file at `path`; none if the map describes no creature. Two of a take's
    /// chains may be the same, so that one leg can drive two.
    pub fn resolve(&self, joints: &[Joint], path: &Path, is_take: bool) -> Result<Option<CreatureChains>> {
        let Some(first) = self.legs.values().chain(self.others.values()).next() else { return Ok(None) };
        if self.legs.is_empty() || !self.others.contains_key(SPINE) {
            let error = Error::invalid("a creature needs a spine and at least one leg");
            return Err(first[0].blame(error.with_help("give spine under chains, and each leg under legs")));
        }
        let mut plan = CreatureChains::default();
        let mut owners = BTreeMap::new();
        for (written, is_leg) in [(&self.others, false), (&self.legs, true)] {
            for (name, entries) in written {
                let chain = follow(name, entries, joints, path)?;
                let is_repeat = is_take && is_leg && plan.legs.values().any(|other| *other == chain);
                for &joint in chain.iter().filter(|_| !is_repeat) {
                    if let Some(other) = owners.insert(joint, name) {
                        let error = Error::invalid(format!("joint {} is in both {other} and {name}", joints[joint]));
                        return Err(entries[0].blame(error.with_help("start a chain at the first joint of its own")));
                    }
                }
                if is_leg { &mut plan.legs } else { &mut plan.chains }.insert(name.clone(), chain);
            }
        }
        Ok(Some(plan))
    }
}

/// The joints that were written, and those between them. A foot may hang outside its leg, if the joint above is named.
fn follow(name: &str, entries: &[Entry], joints: &[Joint], path: &Path) -> Result<Vec<usize>> {
    let parent = |&joint: &usize| joints[..joint].iter().rposition(|other| Some(other.index) == joints[joint].parent);
    let mut chain: Vec<usize> = Vec::new();
    for entry in entries {
        let Some(joint) = entry.resolve(joints, path)? else { continue };
        let lineage: Vec<usize> = std::iter::successors(Some(joint), parent).collect();
        let steps = match chain.last().map(|last| (last, lineage.iter().position(|above| above == last))) {
            Some((_, Some(steps @ 1..))) => steps,
            Some((&last, _)) if entries.len() == 2 => {
                let cause = format!("in {name}, joint {} is not below {}", joints[joint], joints[last]);
                let help = "give the joint nearest to the body first; if a chain is in pieces, list each of its joints";
                return Err(entry.blame(Error::invalid(cause).with_help(help)));
            }
            _ => 1,
        };
        chain.extend(lineage[..steps].iter().rev());
    }
    Ok(chain)
}
