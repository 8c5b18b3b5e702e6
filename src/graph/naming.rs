//! The one short name by which lists, pictures and messages call a tensor, or the operator that writes it.

use super::{Graph, NodeId, TensorId};

/// The length of a display name in characters, without its ellipses.
const MAX_LENGTH: usize = 60;
/// TensorFlow appends these scopes to the name of every variable that it freezes.
const VARIABLE_READ: &str = "/ReadVariableOp";

impl Graph {
    /// The tensor's short name, or an id such as `t12` if it has no name.
    pub fn display_name(&self, id: TensorId) -> String {
        let name = display_name(&self.tensor(id).name.to_str());
        if name.is_empty() { id.to_string() } else { name }
    }

    /// An operator goes by its first output's name, and has none if that has none.
    pub fn node_display_name(&self, id: NodeId) -> String {
        let output = self.node(id).outputs.first();
        output.map(|&output| display_name(&self.tensor(output).name.to_str())).unwrap_or_default()
    }
}

/// The part of a stored name that tells a tensor from its neighbours. An ellipsis stands for scopes that are left out.
pub fn display_name(stored: &str) -> String {
    // Converters join the names of everything that they fused with semicolons.
    let path = stored.split(';').find(|part| !part.is_empty()).unwrap_or_default();
    // PyTorch's converter gives all tensors of a module one path, and numbers them after the last semicolon.
    let is_number = |text: &&str| *text != path && text.parse::<u32>().is_ok();
    let number = stored.rsplit(';').next().filter(is_number);
    let own = without_variable_read(path);
    let mut name = tail(&without_classes(own), MAX_LENGTH);
    if own.len() < path.len() {
        name += "/…";
    }
    name.extend(number.into_iter().flat_map(|number| [";", number]));
    name
}

/// As many of a path's last scopes as fit in `most` characters, since names differ at their ends.
pub fn tail(path: &str, most: usize) -> String {
    let Some((cut, _)) = path.char_indices().nth_back(most).filter(|&(cut, _)| cut > 0) else {
        return path.into();
    };
    let end = &path[cut..];
    // A last scope such as `Relu` says too little by itself.
    let start = end.find('/').filter(|&slash| slash < end.len() / 2).unwrap_or(0);
    format!("…{}", &end[start..])
}

fn without_variable_read(path: &str) -> &str {
    let is_end = |rest: &str| {
        let rest = rest.trim_start_matches(|c: char| c == '_' || c.is_ascii_digit());
        rest.strip_prefix("/resource").unwrap_or(rest).bytes().all(|byte| byte.is_ascii_digit())
    };
    let split = path.rsplit_once(VARIABLE_READ);
    split.filter(|(own, rest)| !own.is_empty() && is_end(rest)).map_or(path, |(own, _)| own)
}

/// PyTorch's converter calls a module `package.Class_attribute`. The innermost keeps its class, and the others their attribute.
fn without_classes(path: &str) -> String {
    let mut scopes: Vec<_> = path.split('/').collect();
    let modules = scopes.iter_mut().rev().filter_map(|scope| Some((without_package(scope)?, scope)));
    for (depth, (module, scope)) in modules.enumerate() {
        let attribute = module.trim_start_matches('_').split_once('_').map(|(_, attribute)| attribute);
        *scope = attribute.filter(|name| depth > 0 && name.contains(char::is_alphabetic)).unwrap_or(module);
    }
    scopes.join("/")
}

/// `Linear_1` for `torch.nn.modules.linear.Linear_1`. A path of modules, such as `layers.3.Q`, has no package.
fn without_package(scope: &str) -> Option<&str> {
    let is_module = |word: &str| {
        word.starts_with(|c: char| c == '_' || c.is_ascii_lowercase())
            && word.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
    };
    let is_class = |word: &str| word.trim_start_matches('_').starts_with(char::is_uppercase);
    let (package, class) = scope.rsplit_once('.')?;
    // One word before the dot is more often a layer, as in `fc1.W`, than a package.
    (package.contains('.') && package.split('.').all(is_module) && is_class(class)).then_some(class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_what_tells_it_from_its_neighbours() {
        let cases = [
            ("", ""),
            ("7", "7"),
            ("serving_default_x:0", "serving_default_x:0"),
            (";net/relu_3/Relu;net/conv_3/BiasAdd/ReadVariableOp/resource1", "net/relu_3/Relu"),
            ("net/conv_3/BiasAdd/ReadVariableOp/resource", "net/conv_3/BiasAdd/…"),
            ("net/norm/ReadVariableOp_1", "net/norm/…"),
            ("net/ReadVariableOp/transpose", "net/ReadVariableOp/transpose"),
            ("app.nets.Encoder/torch.nn.modules.linear.Linear_q;12", "Encoder/Linear_q;12"),
            ("app.nets._Block_a;;app.nets._Block_a;", "_Block_a"),
            ("a.b.Layer_3/a.b._Mlp_ffn2/a.b.Linear_1/mean", "Layer_3/ffn2/Linear_1/mean"),
            ("layers.3.Q", "layers.3.Q"),
            ("fc1.W", "fc1.W"),
        ];
        for (stored, shown) in cases {
            assert_eq!(display_name(stored), shown);
        }
    }

    #[test]
    fn a_long_name_loses_whole_scopes_from_its_start() {
        assert_eq!(tail("extractor/model/block_5/Conv2D", 18), "…/block_5/Conv2D");
        assert_eq!(tail("a_very_long_layer_name_5/Relu", 11), "…_name_5/Relu");
        assert_eq!(tail("ééééé", 2), "…ééé");
    }
}
