//! What the design holds before it is mapped: its instances and its memories.
//!
//! `read_slang` makes one module of each instance, named `module$top.path.to.instance`.

use std::collections::BTreeMap;

/// The shape of a memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub width: u64,
    pub depth: u64,
}

pub(crate) struct Elaboration {
    /// The module of each instance that is mapped on its own, by path.
    pub instances: BTreeMap<String, String>,
    /// The memories whose depth follows the QP count, by path.
    pub qp_memories: BTreeMap<String, Shape>,
    /// The others.
    pub shared_memories: BTreeMap<String, Shape>,
}

impl Elaboration {
    /// Reads the output of `ls`, and that of `dump -m m:*` at the chosen QP count and at another.
    pub(crate) fn parse(modules: &str, memories: &str, other_memories: &str) -> Self {
        let instances = modules.lines().filter_map(|line| split_module(line.strip_prefix("  ")?));
        let other = parse_memories(other_memories);
        let (qp_memories, shared_memories) = parse_memories(memories)
            .into_iter()
            .partition(|(path, shape)| other.get(path).is_none_or(|other| other.depth != shape.depth));
        Self {
            instances: instances.map(|(module, path)| (path.into(), module.into())).collect(),
            qp_memories,
            shared_memories,
        }
    }
}

/// The module and the path below the top; none for the top itself.
fn split_module(name: &str) -> Option<(&str, &str)> {
    let (module, path) = name.split_once('$')?;
    Some((module, path.split_once('.')?.1))
}

/// A name ends its line: alone in Yosys 0.69, and as a comment after a number in 0.71.
fn parse_memories(dump: &str) -> BTreeMap<String, Shape> {
    let mut memories = BTreeMap::new();
    let mut scope = String::new();
    for line in dump.lines() {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["module", .., name] => {
                scope = split_module(name).map_or(String::new(), |(_, path)| format!("{path}."))
            }
            ["memory", fields @ .., name] => {
                let field = |key| fields.chunks_exact(2).find(|pair| pair[0] == key)?[1].parse().ok();
                let shape = Shape { width: field("width").unwrap_or(1), depth: field("size").unwrap_or(0) };
                memories.insert(format!("{scope}{}", name.trim_start_matches('\\')), shape);
            }
            _ => {}
        }
    }
    memories
}
