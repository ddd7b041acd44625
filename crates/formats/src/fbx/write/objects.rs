//! The objects of a file, and the connections between them.

use crate::fbx::record::Record;

/// The id of the scene, to which the top nodes are connected.
pub(super) const SCENE: i64 = 0;
/// Ids below this are those of nodes.
const FIRST_FREE: i64 = 1_000_000;

#[derive(Debug)]
pub(super) struct Objects {
    pub records: Vec<Record>,
    pub connections: Vec<Record>,
    next: i64,
}

/// The id of the node at this place in the rig.
pub(super) fn node_id(node: usize) -> i64 {
    node as i64 + 1
}

impl Objects {
    pub fn new() -> Self {
        Self { records: Vec::new(), connections: Vec::new(), next: FIRST_FREE }
    }

    /// An empty list whose ids follow those of this one.
    pub fn sequel(&self) -> Self {
        Self { next: self.next, ..Self::new() }
    }

    /// Adds an object, and returns its id. `kind` is the name of its record, its class and its subclass.
    pub fn add(&mut self, kind: [&'static str; 3], name: &str, children: impl IntoIterator<Item = Record>) -> i64 {
        self.next += 1;
        self.records.push(object(self.next, kind, name).with(children));
        self.next
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.connections.push(Record::new("C", ["OO".into(), child.into(), parent.into()]));
    }

    pub fn connect_to_property(&mut self, child: i64, parent: i64, property: &str) {
        self.connections.push(Record::new("C", ["OP".into(), child.into(), parent.into(), property.into()]));
    }
}

pub(super) fn object(id: i64, [record, class, subclass]: [&'static str; 3], name: &str) -> Record {
    Record::new(record, [id.into(), format!("{}\0\x01{class}", text(name)).into(), subclass.into()])
}

/// A user's text as FBX can hold it. A zero byte would end it, and make the rest a class.
pub(super) fn text(name: &str) -> String {
    name.replace('\0', "_")
}
