//! Motions as FBX, with the character or only its skeleton.

use retarget_core::error::{Error, Result};
use retarget_formats::Kept;
use retarget_formats::fbx::{Clip, Event, Writer};
use retarget_formats::gltf::Addition;

use crate::character::documents::is_bone;
use crate::save::Clips;
use crate::save::extras::Extras;
use crate::{Character, Motion, SaveOptions};

pub(super) fn encode(character: &Character, motions: &[Motion], options: &SaveOptions) -> Result<Vec<u8>> {
    let kept = character.kept(options);
    let Clips { adds_root, nodes, additions } = character.clips(motions, kept);
    let make = || {
        let Character { model, layout, .. } = character;
        // Any node after those of the model is the added root.
        let bones = (0..nodes.len()).filter(|&joint| joint >= model.nodes.len() || is_bone(model, layout, joint));
        let bones: Vec<usize> = bones.map(|joint| nodes[joint]).collect();
        Writer::new(character.edition(Kept::Everything, adds_root)?, character.fbx_rig.as_deref(), &bones, kept)
    };
    let writer = character.saved_documents.fbx[kept as usize][usize::from(adds_root)].get_or_init(make);
    let clips = additions.into_iter().zip(motions).map(clip).collect::<Result<Vec<_>>>()?;
    writer.as_ref().map_err(Clone::clone)?.encode(&nodes, &clips, options.replace)
}

fn clip<'a>((Addition { animation, mut extras }, motion): (Addition<'a, Extras>, &Motion)) -> Result<Clip<'a>> {
    let events = extras.iter().flat_map(|extras| &extras.events);
    let events = events.map(|event| Event { name: event.title(), time: event.time }).collect();
    // FBX does not number its nodes.
    extras.iter_mut().for_each(|extras| extras.root_node = None);
    let extras = serde_json::to_string(&extras).map_err(|error| Error::invalid(error.to_string()))?;
    Ok(Clip { animation, rate: motion.poses.rate.into(), events, extras })
}
