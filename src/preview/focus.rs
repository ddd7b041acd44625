//! The joints that close-ups follow, from their names.

use retarget_core::anatomy::RoleOverrides;
use retarget_core::data::model::Model;
use retarget_core::error::{Error, Result};
use retarget_core::target::TargetBody;
use retarget_core::wording::{quote, suggestion};
use retarget_preview::picture::Focus;

use crate::joint;

/// Finds the joint that each name means, as a role or else as a joint's own name. Without a `body`, as for an asset,
/// the skeleton is recognised here.
pub(super) fn resolve(names: &[String], model: &Model, body: Option<&TargetBody>) -> Result<Vec<Focus>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let recognised = body.is_none().then(|| TargetBody::new(&mut model.clone(), &RoleOverrides::new()).ok()).flatten();
    let rig = body.or(recognised.as_ref()).map(|body| &body.rig);
    let roles = || rig.into_iter().flat_map(|rig| rig.names.iter().zip(&rig.bones));
    let joints = joint::of_model(model);
    let focus = |name: &String| {
        let by_role = roles().find(|(role, _)| role.eq_ignore_ascii_case(name)).map(|(_, bone)| bone.joint);
        let joint = by_role.or_else(|| joint::named(&joints, name).first().copied()).ok_or_else(|| {
            let choices = roles().map(|(role, _)| role).chain(model.skeleton.names());
            Error::invalid(format!("the character has no role or joint {} to focus on", quote(name)))
                .with_help(suggestion(name, choices.filter(|choice| !choice.is_empty())))
        })?;
        Ok(Focus { name: name.clone(), joint })
    };
    names.iter().map(focus).collect()
}
