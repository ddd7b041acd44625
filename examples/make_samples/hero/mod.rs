//! The character: a 1.5 m hero with a big head, short legs and long arms, in metres.
//!
//! Its proportions, rest pose, bone names and bone axes all differ from the takes', as a real character's would.

mod body;
mod bones;
mod gltf;
mod head;
mod mesh;

use mesh::Part;

pub struct Material {
    name: &'static str,
    srgb: [u8; 3],
    roughness: f64,
}

const SKIN: Material = Material { name: "skin", srgb: [232, 176, 138], roughness: 0.7 };
const TUNIC: Material = Material { name: "tunic", srgb: [34, 139, 150], roughness: 0.9 };
const TROUSERS: Material = Material { name: "trousers", srgb: [62, 66, 98], roughness: 0.9 };
const BOOTS: Material = Material { name: "boots", srgb: [134, 84, 48], roughness: 0.6 };
const BELT: Material = Material { name: "belt", srgb: [74, 46, 32], roughness: 0.6 };
const TRIM: Material = Material { name: "trim", srgb: [240, 190, 72], roughness: 0.5 };
const HAIR: Material = Material { name: "hair", srgb: [172, 66, 36], roughness: 0.6 };
const EYES: Material = Material { name: "eyes", srgb: [250, 248, 242], roughness: 0.3 };
const PUPILS: Material = Material { name: "pupils", srgb: [38, 30, 36], roughness: 0.3 };

pub fn to_gltf() -> String {
    let parts: Vec<Part> = body::parts().into_iter().chain(head::parts()).collect();
    gltf::write(&[SKIN, TUNIC, TROUSERS, BOOTS, BELT, TRIM, HAIR, EYES, PUPILS], &parts)
}
