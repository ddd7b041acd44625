use std::f32::consts::{PI, TAU};

use fastrand::Rng;

use super::*;
use crate::data::model::Bone;
use crate::math::{Quat, Trs};

const METHODS: [SkinMethod; 3] = [SkinMethod::Linear, SkinMethod::DualQuaternion, SkinMethod::Rigid];
const RING: usize = 16;
const RADIUS: f32 = 0.1;
/// Where the ring is, far enough from the origin for a wrong pivot to show.
const ELBOW: Vec3 = Vec3::new(0.5, 1.5, 0.2);

fn mesh(positions: Vec<Vec3>, bones: Vec<Affine>, influences: Vec<Influence>) -> Mesh {
    let bones = bones.into_iter().enumerate().map(|(joint, node_from_mesh)| Bone { joint, node_from_mesh }).collect();
    let influences_per_vertex = influences.len() / positions.len();
    let triangles = vec![[0, 1, 2]];
    Mesh { positions, triangles, bones, influences_per_vertex, influences, is_skinned: true, node: 0, primitive: 0 }
}

fn posed(mesh: &Mesh, normals: &[Vec3], world: &[Affine], method: SkinMethod) -> [Vec<Vec3>; 2] {
    let (mut positions, mut posed_normals) = (vec![[0.0; 3]; mesh.positions.len()], vec![[0.0; 3]; normals.len()]);
    deform((mesh, normals), world, method, 0, (&mut positions, &mut posed_normals));
    [positions, posed_normals].map(|vectors| vectors.into_iter().map(Vec3::from).collect())
}

fn trs(translation: Vec3, turn: Vec3, scale: [f32; 3]) -> Affine {
    Trs { translation, rotation: Quat::from_scaled_axis(turn), scale: scale.into() }.into()
}

fn random_vector(rng: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_, _| rng.f32() * 2.0 - 1.0)
}

/// A cloud of vertices on 20 bones with uneven and mirrored scales, and a pose for it.
fn random(seed: u64, vertices: usize, width: usize) -> (Mesh, Vec<Affine>) {
    let rng = &mut Rng::with_seed(seed);
    let mut transform = |_| {
        let scale = random_vector(rng).map(|value| value + 0.5f32.copysign(value));
        trs(random_vector(rng), random_vector(rng) * PI, scale.into())
    };
    let (bones, world) = ((0..20).map(&mut transform).collect(), (0..20).map(&mut transform).collect());
    let mut influences = Vec::new();
    for _ in 0..vertices {
        let used = rng.usize(1..=width);
        let weight = |slot: usize| used.saturating_sub(slot) as f32 / (used * (used + 1) / 2) as f32;
        influences.extend((0..width).map(|slot| Influence { bone: rng.u32(..20), weight: weight(slot) }));
    }
    (mesh((0..vertices).map(|_| random_vector(rng)).collect(), bones, influences), world)
}

/// The ring of a cylinder along Y that two bones share equally, and its normals.
fn ring() -> (Mesh, Vec<Vec3>) {
    let normal = |step: usize| Quat::from_scaled_axis(UP * step as f32 * TAU / RING as f32) * Vec3::x();
    let normals: Vec<Vec3> = (0..RING).map(normal).collect();
    let bones = [ELBOW - UP, ELBOW].map(|joint| trs(-joint, Vec3::zeros(), [1.0; 3])).to_vec();
    let influences = [0, 1].map(|bone| Influence { bone, weight: 0.5 }).repeat(RING);
    (mesh(normals.iter().map(|normal| ELBOW + normal * RADIUS).collect(), bones, influences), normals)
}

/// The ring's two bones, each twisted by some degrees.
fn twisted(upper: f32, lower: f32) -> [Affine; 2] {
    [(ELBOW - UP, upper), (ELBOW, lower)].map(|(joint, twist)| trs(joint, UP * twist.to_radians(), [1.0; 3]))
}

#[track_caller]
fn assert_near(found: &[Vec3], wanted: impl IntoIterator<Item = Vec3>, tolerance: f32) {
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).norm() <= tolerance, "{found:?} is not {wanted:?}");
    }
}

#[test]
fn the_vectorised_blend_matches_its_plain_twin_for_any_number_of_weights() {
    for width in [1, 2, 4, 8, 12] {
        let (mesh, world) = random(width as u64, 8195, width);
        let [positions, _] = posed(&mesh, &[], &world, SkinMethod::Linear);
        let palette = mesh.palette(&world);
        assert_near(&positions, (0..positions.len()).map(|index| mesh.vertex(index, &palette)), 1e-5);
    }
}

#[test]
fn a_mesh_gives_the_same_numbers_however_it_is_split() {
    let (mesh, world) = random(7, 1005, 4);
    for method in METHODS {
        let [whole, split] = [1005, 97].map(|length| {
            let [mut positions, mut normals] = [0; 2].map(|_| vec![[0.0; 3]; 1005]);
            for (index, posed) in positions.chunks_mut(length).zip(normals.chunks_mut(length)).enumerate() {
                deform((&mesh, &mesh.positions), &world, method, index * length, posed);
            }
            [positions, normals]
        });
        assert!(whole == split);
    }
}

#[test]
fn all_methods_agree_on_one_bone_under_any_scale() {
    let (mesh, world) = random(3, 200, 1);
    let normals: Vec<Vec3> = mesh.positions.iter().map(Vec3::normalize).collect();
    let palette = mesh.palette(&world);
    let bone = |index: usize| palette[mesh.influences[index].bone as usize];
    let normal = |index: usize| (bone(index).inverse().unwrap().linear.transpose() * normals[index]).normalize();
    for method in METHODS {
        let [positions, posed_normals] = posed(&mesh, &normals, &world, method);
        assert_near(&positions, (0..).map(|index| bone(index).point(mesh.positions[index])), 1e-4);
        assert_near(&posed_normals, (0..).map(normal), 1e-4);
    }
}

#[test]
fn a_twisted_cylinder_keeps_its_radius_under_dual_quaternions_and_not_under_a_linear_blend() {
    let (mesh, normals) = ring();
    let halfway = Quat::from_scaled_axis(UP * 60f32.to_radians());
    for (method, radius) in [(SkinMethod::DualQuaternion, RADIUS), (SkinMethod::Linear, RADIUS / 2.0)] {
        let [positions, posed_normals] = posed(&mesh, &normals, &twisted(0.0, 120.0), method);
        assert_near(&positions, normals.iter().map(|normal| ELBOW + halfway * normal * radius), 1e-5);
        assert_near(&posed_normals, normals.iter().map(|normal| halfway * normal), 1e-5);
    }
}

#[test]
fn dual_quaternions_blend_the_short_way_round() {
    let (mut mesh, normals) = ring();
    // Under a third bone that stays put, the two pass through both signs of their quaternions.
    mesh.bones.iter_mut().for_each(|bone| bone.joint += 1);
    mesh.bones.push(Bone { joint: 0, node_from_mesh: Affine::identity() });
    for middle in (0..360).step_by(15).map(|degrees| degrees as f32) {
        let [upper, lower] = twisted(middle - 20.0, middle + 20.0);
        let [positions, _] = posed(&mesh, &[], &[Affine::identity(), upper, lower], SkinMethod::DualQuaternion);
        let turn = Quat::from_scaled_axis(UP * middle.to_radians());
        assert_near(&positions, normals.iter().map(|normal| ELBOW + turn * normal * RADIUS), 1e-5);
    }
}

#[test]
fn scaling_or_mirroring_the_armature_only_scales_or_mirrors_the_result() {
    let (mesh, _) = ring();
    let world = [twisted(0.0, 0.0)[0], trs(ELBOW, Vec3::new(1.0, 1.5, 0.3), [1.0; 3])];
    for scale in [[0.01; 3], [100.0; 3], [-1.0, 1.0, 1.0], [1.0, 3.0, 0.5]] {
        let armature = trs(Vec3::zeros(), Vec3::new(0.4, 0.0, 1.0), scale);
        for method in METHODS {
            let [plain, _] = posed(&mesh, &[], &world, method);
            let [scaled, _] = posed(&mesh, &[], &world.map(|node| armature * node), method);
            assert_near(&scaled, plain.iter().map(|&point| armature.point(point)), 1e-5 * armature.linear.norm());
        }
    }
}

#[test]
fn a_swollen_bone_swells_about_its_joint() {
    let (mut mesh, normals) = ring();
    mesh.bones.push(mesh.bones[0]);
    let world = [twisted(0.0, 0.0)[0], trs(ELBOW, UP * PI / 2.0, [2.0; 3])];
    let [positions, _] = posed(&mesh, &[], &world, SkinMethod::DualQuaternion);
    let halfway = Quat::from_scaled_axis(UP * PI / 4.0);
    assert_near(&positions, normals.iter().map(|normal| ELBOW + halfway * normal * 1.5 * RADIUS), 1e-5);
}

#[test]
fn a_rigid_vertex_follows_its_heaviest_bone() {
    let (mut mesh, _) = ring();
    mesh.influences = [(0, 0.6), (1, 0.4)].map(|(bone, weight)| Influence { bone, weight }).repeat(RING);
    assert_near(&posed(&mesh, &[], &twisted(0.0, 90.0), SkinMethod::Rigid)[0], mesh.positions.clone(), 1e-6);
}

#[test]
fn bones_scaled_to_nothing_give_a_point_with_unit_normals() {
    let (mesh, normals) = ring();
    for method in METHODS {
        let [positions, normals] = posed(&mesh, &normals, &[trs(ELBOW, UP, [0.0; 3]); 2], method);
        assert_near(&positions, [ELBOW; RING], 1e-6);
        assert!(normals.iter().all(|normal| (normal.norm() - 1.0).abs() < 1e-6));
    }
}

#[test]
fn a_mirror_reverses_triangles() {
    let (mesh, _) = ring();
    let triangles = |x| outward_triangles(&mesh, &[trs(ELBOW, UP, [x, 1.0, 1.0]); 2]);
    assert_eq!([triangles(1.0), triangles(-1.0)], [[[0, 1, 2]], [[0, 2, 1]]]);
}
