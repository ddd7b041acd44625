//! Writes posed meshes as Wavefront OBJ.

use std::fmt::{self, Write};

use super::Part;

/// One object for each part.
pub(crate) fn encode(parts: &[Part]) -> Vec<u8> {
    let mut text = String::new();
    // Writing to a string cannot fail.
    write(parts, &mut text).ok();
    text.into_bytes()
}

fn write(parts: &[Part], text: &mut String) -> fmt::Result {
    // Vertices are numbered from one, through the whole file.
    let mut first = 1;
    for (index, part) in parts.iter().enumerate() {
        writeln!(text, "o {}_{index}", word(part.name))?;
        part.positions.iter().try_for_each(|[x, y, z]| writeln!(text, "v {x} {y} {z}"))?;
        part.normals.iter().try_for_each(|[x, y, z]| writeln!(text, "vn {x} {y} {z}"))?;
        for [a, b, c] in part.triangles.iter().map(|corners| corners.map(|corner| first + corner as usize)) {
            match part.normals {
                [] => writeln!(text, "f {a} {b} {c}")?,
                _ => writeln!(text, "f {a}//{a} {b}//{b} {c}//{c}")?,
            }
        }
        first += part.positions.len();
    }
    Ok(())
}

/// OBJ has no quoting, so a name loses whatever would end it, continue its line or start a comment.
fn word(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '#' | '\\'), "_")
}
