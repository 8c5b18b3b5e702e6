//! A scene as the page gets it: columns of numbers, which a worker can transfer, and two small tables.

use serde::{Deserialize, Serialize};

use crate::ops::Category;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum SceneMode {
    /// The current step's graph.
    #[default]
    Single,
    /// An earlier step's graph beside the current one's.
    Step,
    /// Stored shapes beside inferred ones.
    Inference,
}

/// Boxes are `x, y, width, height`. Texts index `strings`, where 0 is empty, and looks index `looks`.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    pub mode: SceneMode,
    pub width: i32,
    pub height: i32,
    pub metrics: SceneMetrics,
    pub strings: Vec<String>,
    pub looks: Vec<SceneLook>,
    /// For a single pane, which marks no changes: the ids of the operators that the current step wrote.
    pub written_ids: SceneColumn,
    /// The ids of the operators that the step's summary names, whether or not it changed them.
    pub named_ids: SceneColumn,
    /// By an operator's id, the closed group that hides it, or -1. Empty unless the graph is folded.
    pub hiding_groups: SceneColumn,

    pub node_boxes: SceneColumn,
    /// A node's id; for an input, an output or a constant, its tensor's; for a closed group, the group's.
    pub node_ids: SceneColumn,
    pub node_looks: SceneColumn,
    pub node_titles: SceneColumn,
    pub node_footers: SceneColumn,
    /// A node's rows start where those of the node before it end.
    pub node_row_ends: SceneColumn,

    pub row_names: SceneColumn,
    pub row_values: SceneColumn,
    /// -1 for a row that stands for several tensors, or for a subgraph.
    pub row_tensors: SceneColumn,
    /// The subgraph that a row opens, or -1.
    pub row_callees: SceneColumn,
    /// 1 for a row that differs between the panes, and otherwise 0.
    pub row_changes: SceneColumn,

    /// `x0, y0, bendTop, bendBottom, x1, y1`: vertical, an S between the two bend heights, vertical.
    pub edge_curves: SceneColumn,
    pub edge_tensors: SceneColumn,
    pub edge_looks: SceneColumn,

    pub label_boxes: SceneColumn,
    pub label_texts: SceneColumn,
    pub label_tensors: SceneColumn,
    pub label_looks: SceneColumn,

    /// `top, bottom` of each open group, outer before inner. No other node of its pane lies between the two.
    pub band_spans: SceneColumn,
    pub band_ids: SceneColumn,
    pub band_looks: SceneColumn,
    pub band_titles: SceneColumn,
    /// How many open groups are around it.
    pub band_depths: SceneColumn,
}

impl Scene {
    pub(super) fn empty(mode: SceneMode) -> Scene {
        Scene { mode, ..Scene::default() }
    }
}

/// In JavaScript, an `Int32Array` with a buffer of its own.
#[derive(Debug, Default)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SceneColumn(#[cfg_attr(target_arch = "wasm32", tsify(type = "Int32Array"))] pub Vec<i32>);

impl Serialize for SceneColumn {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[cfg(target_arch = "wasm32")]
        return serde_wasm_bindgen::preserve::serialize(&js_sys::Int32Array::from(&self.0[..]), serializer);
        #[cfg(not(target_arch = "wasm32"))]
        self.0.serialize(serializer)
    }
}

#[cfg(target_arch = "wasm32")]
impl<'de> Deserialize<'de> for SceneColumn {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<SceneColumn, D::Error> {
        let column: js_sys::Int32Array = serde_wasm_bindgen::preserve::deserialize(deserializer)?;
        Ok(SceneColumn(column.to_vec()))
    }
}

/// The sizes, in pixels, that boxes were measured with.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
#[serde(rename_all = "camelCase")]
pub struct SceneMetrics {
    pub header_height: i32,
    pub row_height: i32,
    /// The room above the first row, and below the last.
    pub row_margin: i32,
    pub footer_height: i32,
    /// The room left and right of all text in a node.
    pub padding: i32,
    pub title_size: i32,
    pub text_size: i32,
    /// The room at the top of an open group, for its title.
    pub band_header: i32,
}

pub const METRICS: SceneMetrics = SceneMetrics {
    header_height: 26,
    row_height: 16,
    row_margin: 3,
    footer_height: 19,
    padding: 9,
    title_size: 12,
    text_size: 11,
    band_header: 24,
};

impl Default for SceneMetrics {
    fn default() -> SceneMetrics {
        METRICS
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
pub struct SceneLook {
    pub kind: SceneKind,
    pub status: SceneStatus,
    pub pane: ScenePane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
#[serde(rename_all = "camelCase")]
pub enum SceneKind {
    // Operators
    Layer,
    Activation,
    Pool,
    Normalization,
    Math,
    Shape,
    Transform,
    Quantization,
    Control,
    Other,
    /// An operator that is newer than our copy of the schema, in whole or in part.
    Unknown,
    /// Operators that are folded into one node.
    Group,
    // Tensors that are drawn as nodes
    Input,
    Output,
    Constant,
    // Edges
    Line,
    Arrow,
    // Labels
    Label,
    /// The stored shape, where no rule could infer one, or a shape that a resize may have left behind.
    Repeated,
}

impl From<Category> for SceneKind {
    fn from(category: Category) -> SceneKind {
        match category {
            Category::Layer => SceneKind::Layer,
            Category::Activation => SceneKind::Activation,
            Category::Pool => SceneKind::Pool,
            Category::Normalization => SceneKind::Normalization,
            Category::Math => SceneKind::Math,
            Category::Shape => SceneKind::Shape,
            Category::Transform => SceneKind::Transform,
            Category::Quantization => SceneKind::Quantization,
            Category::Control => SceneKind::Control,
            Category::Other => SceneKind::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
#[serde(rename_all = "camelCase")]
pub enum SceneStatus {
    Same,
    Removed,
    Added,
    Changed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify, Deserialize))]
#[serde(rename_all = "camelCase")]
pub enum ScenePane {
    Both,
    Before,
    After,
}
