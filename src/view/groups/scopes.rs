//! The scope of each operator, from its first output's name: `model/block_3/attn/q` lies in `model`, in
//! `block_3`, in `attn`.

use std::collections::HashMap;

use crate::graph::{Graph, NodeId};

const DEEPEST: usize = 16;
const ROOT: usize = 0;

pub struct Scopes {
    scopes: Vec<Scope>,
    /// Each node's innermost scope.
    of_nodes: Vec<usize>,
    is_constant: Vec<bool>,
}

struct Scope {
    parent: usize,
    depth: usize,
    title: String,
}

impl Scopes {
    pub fn of(graph: &Graph) -> Scopes {
        let order = graph.order();
        let mut scopes = Scopes::from_names(graph, &order);
        scopes.assign_unscoped(graph, &order);
        scopes
    }

    /// Of the scopes around a node, the one at `depth`, where the outermost is at 0.
    pub fn at(&self, node: NodeId, depth: usize) -> Option<usize> {
        let mut scope = self.of_nodes[node.index()];
        while self.scopes[scope].depth > depth + 1 {
            scope = self.scopes[scope].parent;
        }
        (self.scopes[scope].depth == depth + 1).then_some(scope)
    }

    pub fn title(&self, scope: usize) -> &str {
        &self.scopes[scope].title
    }

    /// Whether the node works on constants alone, as in unpacking weights.
    pub fn is_constant(&self, node: NodeId) -> bool {
        self.is_constant[node.index()]
    }

    fn from_names(graph: &Graph, order: &[NodeId]) -> Scopes {
        let mut scopes = vec![Scope { parent: ROOT, depth: 0, title: String::new() }];
        let mut of_nodes = vec![ROOT; graph.node_id_limit()];
        let mut by_path: HashMap<&[u8], usize> = HashMap::new();
        for &node in order {
            let Some(&output) = graph.node(node).outputs.first() else { continue };
            let path = path_of(graph.tensor(output).name.as_bytes());
            let mut scope = ROOT;
            for end in (1..=path.len()).filter(|&end| ends_scope(path, end)).take(DEEPEST) {
                scope = *by_path.entry(&path[..end]).or_insert_with(|| {
                    let depth = scopes[scope].depth + 1;
                    scopes.push(Scope { parent: scope, depth, title: title_of(&path[..end]) });
                    scopes.len() - 1
                });
            }
            of_nodes[node.index()] = scope;
        }
        Scopes { scopes, of_nodes, is_constant: vec![false; graph.node_id_limit()] }
    }

    /// Work on constants goes with its reader, since converters name it after any layer that shares them.
    /// An operator without a scope goes into the one that is around both of its neighbours.
    fn assign_unscoped(&mut self, graph: &Graph, order: &[NodeId]) {
        let mut above = self.of_nodes.clone();
        for &id in order {
            let node = graph.node(id);
            self.is_constant[id.index()] = node.reads().all(|input| match graph.producer(input) {
                Some(producer) => self.is_constant(producer),
                None => graph.is_constant(input),
            });
            if above[id.index()] == ROOT {
                let mut producers = node.reads().filter_map(|input| graph.producer(input));
                above[id.index()] =
                    producers.find(|&p| !self.is_constant(p)).map_or(ROOT, |p| above[p.index()]);
            }
        }
        for &id in order.iter().rev() {
            let readers = graph.node(id).outputs.iter().flat_map(|&output| graph.readers(output));
            let below = readers.map(|reader| self.of_nodes[reader.index()]).reduce(|a, b| self.common(a, b));
            match below {
                Some(below) if self.is_constant(id) => self.of_nodes[id.index()] = below,
                Some(below) if self.of_nodes[id.index()] == ROOT => {
                    self.of_nodes[id.index()] = self.common(above[id.index()], below);
                }
                _ => {}
            }
        }
    }

    fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let deeper = if self.scopes[a].depth >= self.scopes[b].depth { &mut a } else { &mut b };
            *deeper = self.scopes[*deeper].parent;
        }
        a
    }
}

/// Converters join the names of everything that they fused with semicolons. PyTorch's converter writes the
/// module's path, a semicolon and perhaps a number; others end the path with the operator's own name.
fn path_of(name: &[u8]) -> &[u8] {
    let mut names = name.split(|&byte| byte == b';').skip_while(|name| name.is_empty());
    let first = names.next().unwrap_or_default();
    if names.next().is_some_and(|next| next.iter().all(u8::is_ascii_digit)) {
        return first;
    }
    let last_end = (1..first.len()).rfind(|&end| ends_scope(first, end));
    &first[..last_end.unwrap_or(0)]
}

/// Besides `/` and `::`, a number ends a scope, since Keras writes `block_3_expand` and `layers.3.attn`.
fn ends_scope(path: &[u8], end: usize) -> bool {
    match (path[end - 1], &path[end..]) {
        (b'/', _) => false,
        (_, [] | [b'/', ..] | [b':', b':', ..]) => true,
        (last, [b'_' | b'.', next, ..]) => last.is_ascii_digit() && next.is_ascii_alphabetic(),
        _ => false,
    }
}

/// The path's last part, without the package of a Python class.
fn title_of(path: &[u8]) -> String {
    let path = String::from_utf8_lossy(path);
    let last = path.rsplit('/').next().unwrap_or_default();
    match last.rsplit_once('.') {
        Some((_, class)) if class.trim_start_matches('_').starts_with(char::is_uppercase) => class.into(),
        _ => last.into(),
    }
}
