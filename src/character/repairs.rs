//! Warnings about what had to be repaired in a character, and about meshes that cannot move.

use retarget_core::data::model::{Mesh, Model};
use retarget_core::error::{Error, Result, Warning, WarningKind};
use retarget_core::math::Vec3;
use retarget_core::target::TargetBody;
use retarget_core::wording::{listed, quote};

const MOST_NAMED: usize = 4;
const BINDING_HELP: &str = "skin it to the skeleton, or parent it to a bone, and export the character again";

/// Warns of unbound meshes, a rest pose that is not upright, and an unevenly scaled node. It is an error if the
/// character has meshes and none of them would move.
pub(super) fn about(model: &Model, body: &TargetBody) -> Result<Vec<Warning>> {
    let mut warnings = Vec::from_iter(unbound_meshes(model, body)?);
    if let Some(axis) = body.stance.lay_along {
        let message = format!("the character rests with {} up, so its clips stand it on its feet", name_of(axis));
        warnings.push(Warning::new(WarningKind::Skeleton, message));
    }
    if let Some(joint) = body.stance.uneven_node {
        let name = &model.skeleton.names()[joint];
        let message = format!(
            "the node {} is scaled unevenly, which stretches the body as it turns; contacts hold, but previews, \
            measures and the positions of edits have its vertical scale on all axes",
            quote(name)
        );
        warnings.push(Warning::new(WarningKind::Skeleton, message).with_bone(name));
    }
    Ok(warnings)
}

fn unbound_meshes(model: &Model, body: &TargetBody) -> Result<Option<Warning>> {
    let moves = |mesh: &Mesh| {
        let mut heaviest = mesh.influences.iter().step_by(mesh.influences_per_vertex);
        heaviest.any(|influence| body.carriers[mesh.bones[influence.bone as usize].joint].is_some())
    };
    let mut unbound: Vec<&Mesh> = model.meshes.iter().filter(|mesh| !moves(mesh)).collect();
    let is_all = unbound.len() == model.meshes.len();
    unbound.dedup_by_key(|mesh| mesh.node);
    let names = listed(unbound.iter().take(MOST_NAMED).map(|mesh| match model.name_of(mesh) {
        "" => format!("[{}]", mesh.node),
        name => quote(name),
    }));
    let names =
        if unbound.len() > MOST_NAMED { format!("{names} and {} more", unbound.len() - MOST_NAMED) } else { names };
    let message = match unbound.len() {
        0 => return Ok(None),
        _ if is_all => {
            let cause = format!("no mesh is bound to the skeleton, so nothing would move: {names}");
            return Err(Error::invalid(cause).with_help(BINDING_HELP));
        }
        1 => format!("the mesh {names} is not bound to the skeleton, and stays behind; {BINDING_HELP}"),
        _ => format!("the meshes {names} are not bound to the skeleton, and stay behind; for each, {BINDING_HELP}"),
    };
    Ok(Some(Warning::new(WarningKind::Skeleton, message)))
}

fn name_of(axis: Vec3) -> String {
    format!("{}{}", if axis.sum() < 0.0 { '-' } else { '+' }, ['X', 'Y', 'Z'][axis.iamax()])
}
