//! What a character looks like, beyond its shape. Only previews and posed meshes need it, so it is read on demand.

use crate::math::Vec3;

#[derive(Debug, Clone, Default)]
pub struct Appearance {
    /// A look for each mesh of the model.
    pub looks: Vec<Look>,
    pub images: Vec<Image>,
}

/// The surface of one mesh.
#[derive(Debug, Clone)]
pub struct Look {
    /// A normal for each vertex, in the mesh's space. They are worked out from the triangles if the file has none.
    pub normals: Vec<Vec3>,
    /// A UV for each vertex, with the texture's own transform applied; empty without a texture.
    pub uvs: Vec<[f32; 2]>,
    /// A colour for each vertex, in linear RGBA; or empty.
    pub colors: Vec<[f32; 4]>,
    /// The material's colour, in linear RGBA.
    pub base_color: [f32; 4],
    /// The base colour's texture, as an index into the images.
    pub image: Option<usize>,
    /// Whatever has less alpha than this is not drawn; zero for an opaque surface.
    pub alpha_cutoff: f32,
}

/// A picture as its file holds it.
#[derive(Debug, Clone)]
pub struct Image {
    /// What messages call it.
    pub name: String,
    pub mime_type: &'static str,
    pub bytes: Vec<u8>,
}
