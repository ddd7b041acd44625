//! The chains of a creature: `[source.legs]`, `[source.chains]`, and the same under `target`.

use std::collections::BTreeMap;
use std::path::Path;

use retarget_core::anatomy::{CreatureChains, SPINE};
use retarget_core::error::{Error, Result};
use retarget_formats::toml::{Item, Named, Value};

use super::{Choice, Entry, Joint};

const ENDS_HELP: &str = "give its first and its last joint, such as [\"Thigh\", \"Paw\"]";

/// The joints that were written for each leg and for each other chain, by its name. No list is empty.
#[derive(Debug, Clone, Default)]
pub(crate) struct Chains {
    legs: BTreeMap<String, Vec<Entry>>,
    others: BTreeMap<String, Vec<Entry>>,
}

impl Chains {
    pub(super) fn new(legs: &Named<Vec<Item>>, others: &Named<Vec<Item>>, path: &Path) -> Result<Self> {
        Ok(Self { legs: chains(legs, 2, path)?, others: chains(others, 1, path)? })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.legs.is_empty() && self.others.is_empty()
    }

    pub(super) fn extend(&mut self, later: Self) {
        self.legs.extend(later.legs);
        self.others.extend(later.others);
    }

    /// Finds the chains' joints among those of the file at `path`; none if the map describes no creature. Two legs of a
    /// take may have the same joints, so that one leg can drive two.
    pub fn resolve(&self, joints: &[Joint], path: &Path, is_take: bool) -> Result<Option<CreatureChains>> {
        let Some(first) = self.legs.values().chain(self.others.values()).next() else { return Ok(None) };
        if self.legs.is_empty() || !self.others.contains_key(SPINE) {
            let error = Error::invalid("a creature needs a spine and at least one leg");
            return Err(first[0].blame(error.with_help("give spine under chains, and each leg under legs")));
        }
        let mut resolved = CreatureChains::default();
        let mut owners = BTreeMap::new();
        for (written, is_leg) in [(&self.others, false), (&self.legs, true)] {
            for (name, entries) in written {
                let chain = follow(name, entries, joints, path)?;
                let is_repeat = is_take && is_leg && resolved.legs.values().any(|other| *other == chain);
                for &joint in chain.iter().filter(|_| !is_repeat) {
                    if let Some(other) = owners.insert(joint, name) {
                        let error = Error::invalid(format!("joint {} is in both {other} and {name}", joints[joint]));
                        return Err(entries[0].blame(error.with_help("start a chain at the first joint of its own")));
                    }
                }
                if is_leg { &mut resolved.legs } else { &mut resolved.chains }.insert(name.clone(), chain);
            }
        }
        Ok(Some(resolved))
    }
}

/// The joint that a name or an index stands for; none for any other value.
pub(super) fn joint_entry(item: &Item, path: &Path) -> Option<Entry> {
    let choice = match &item.value {
        Value::Text(name) => Choice::Name(name.clone()),
        Value::Integer(index) => Choice::Index(usize::try_from(*index).ok()?),
        _ => return None,
    };
    Some(Entry { choice, file: path.to_owned(), line: item.line.clone() })
}

/// The chains of one table, each of which must name at least `fewest` joints.
fn chains(table: &Named<Vec<Item>>, fewest: usize, path: &Path) -> Result<BTreeMap<String, Vec<Entry>>> {
    let mut chains = BTreeMap::new();
    for chain in &table.entries {
        let error = |item: &Item| item.error(format!("{} holds something that is not a joint", chain.key), ENDS_HELP);
        let entries = chain.value.iter().map(|item| joint_entry(item, path).ok_or_else(|| error(item)));
        chains.insert(chain.key.clone(), entries.collect::<Result<_>>()?);
        if chain.value.len() < fewest {
            return Err(chain.error(format!("{} has too few joints", chain.key), ENDS_HELP));
        }
    }
    Ok(chains)
}

/// Expands the joints written for a chain with those between them. A foot need not be a descendant of its leg, if the
/// joint before it is named too.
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
