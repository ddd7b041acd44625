//! The `[limits]` table: how far a character's joints may turn.

use std::collections::BTreeMap;

use retarget_core::anatomy::limits::Range;
use retarget_core::anatomy::{Role, Side};
use retarget_core::error::Result;
use retarget_formats::toml::{Item, Located, Named};

/// The largest angle that a limit may have, in degrees.
const HALF_TURN: f64 = 180.0;

/// The limits of each role, by their names. A limit is one angle or two.
pub(super) type LimitsTable = Named<RoleTable>;
type RoleTable = Named<Vec<Item>>;

pub(super) fn ranges(table: &LimitsTable) -> Result<BTreeMap<Role, Range>> {
    let mut ranges: BTreeMap<Role, Range> = BTreeMap::new();
    for item in &table.entries {
        let roles = roles(item)?;
        for &role in &roles {
            let new = range(item, role)?;
            let old = ranges.entry(role).or_default();
            // What is said of one side wins over what is said of both, in whichever order they come.
            *old = if roles.len() == 1 { new.or(*old) } else { old.or(new) };
        }
    }
    Ok(ranges)
}

fn has_limits(role: &Role) -> bool {
    Range::usual(*role) != Range::default()
}

/// The role that a key names, or the two if it names no side.
fn roles(item: &Located<RoleTable>) -> Result<Vec<Role>> {
    let prefixes = ["", Side::Left.name(), Side::Right.name()];
    let roles: Vec<Role> = prefixes.iter().filter_map(|side| Role::named(&format!("{side}{}", item.key))).collect();
    if roles.is_empty() {
        let names = Role::all().into_iter().filter(has_limits).map(|role| role.to_string());
        let names: Vec<String> = names.flat_map(|name| [without_side(&name), Some(name)]).flatten().collect();
        return Err(item.unknown("a role", &names));
    }
    if !roles.iter().all(has_limits) {
        let help = "limits apply to the spine, the neck, the head, and the three long joints of each limb";
        return Err(item.error(format!("{} cannot be limited", item.key), help));
    }
    Ok(roles)
}

/// The name of a left role without its side, such as `lowerLeg` for `leftLowerLeg`.
fn without_side(name: &str) -> Option<String> {
    let (initial, rest) = name.strip_prefix(Side::Left.name())?.split_at_checked(1)?;
    Some(initial.to_lowercase() + rest)
}

fn range(table: &Located<RoleTable>, role: Role) -> Result<Range> {
    let usual = Range::usual(role);
    let angles = [("bend", usual.bend.is_some()), ("swing", usual.swing.is_some()), ("twist", usual.twist.is_some())];
    let allowed: Vec<&str> = angles.iter().filter(|(_, applies)| *applies).map(|&(key, _)| key).collect();
    let mut range = Range::default();
    for item in &table.value.entries {
        match &*item.key {
            key if !allowed.contains(&key) => {
                let what = format!("a limit of {}, which has {}", table.key, allowed.join(" and "));
                return Err(item.unknown(&what, &allowed));
            }
            "bend" => range.bend = Some(interval(item)?),
            "twist" => range.twist = Some(interval(item)?),
            _ => {
                let error = || item.error("swing is not an angle from 0 to 180", "write degrees, as in swing = 60");
                let Some(&[most @ 0.0..=f32::MAX]) = radians(item).as_deref() else { return Err(error()) };
                range.swing = Some(most);
            }
        }
    }
    Ok(range)
}

fn interval(item: &Located<Vec<Item>>) -> Result<[f32; 2]> {
    let fault = match radians(item).as_deref() {
        Some(&[least, most]) if least <= most => return Ok([least, most]),
        Some([_, _]) => "has its minimum above its maximum",
        _ => "is not two angles from -180 to 180",
    };
    Err(item.error(format!("{} {fault}", item.key), format!("write degrees, as in {} = [0, 90]", item.key)))
}

/// The angles of a limit in radians; none unless all are numbers from -180 to 180 degrees.
fn radians(item: &Located<Vec<Item>>) -> Option<Vec<f32>> {
    item.value.iter().map(|angle| Some((angle.number(-HALF_TURN..=HALF_TURN, "").ok()? as f32).to_radians())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map::{Map, parse};

    fn map(text: &str) -> Map {
        parse::map(text, "map.toml".as_ref()).unwrap()
    }

    fn range_of(map: &Map, role: &str) -> Range {
        map.ranges[&Role::named(role).unwrap()]
    }

    #[test]
    fn one_side_wins_over_both_in_either_order() {
        let both = "[limits.foot]\nswing = 30\ntwist = [-5, 7.5]\n";
        let left = "[limits.leftFoot]\nswing = 10\n";
        for map in [map(&format!("{both}{left}")), map(&format!("{left}{both}"))] {
            let twist = Some([-5f32, 7.5].map(f32::to_radians));
            assert_eq!(range_of(&map, "leftFoot"), Range { bend: None, swing: Some(10f32.to_radians()), twist });
            assert_eq!(range_of(&map, "rightFoot"), Range { bend: None, swing: Some(30f32.to_radians()), twist });
        }
    }

    #[test]
    fn a_later_map_wins_one_angle_at_a_time() {
        let merged = map("[limits.head]\nswing = 30\ntwist = [0, 0]").merged(map("[limits.head]\nswing = 0"));
        assert_eq!(range_of(&merged, "head"), Range { bend: None, swing: Some(0.0), twist: Some([0.0; 2]) });
    }
}
