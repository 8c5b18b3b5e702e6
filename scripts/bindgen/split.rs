//! Splits the core in two, so that the page can draw a model before the second part has arrived.
//!
//! The first part has all data, and a stub for each function of the rest that it needs. A stub calls through a
//! table. If its slot is still empty, it first calls the export `loadRest`. The rest imports what it needs from the
//! first part, and fills that table.

use walrus::ir::Value;
use walrus::{
    ConstExpr, ElementItems, ElementKind, ExportItem, FunctionBuilder, FunctionId, FunctionKind, GlobalKind,
    ImportKind, ImportedFunction, Module, ModuleConfig, RefType, TableId,
};

use super::Result;
use super::late::{Parts, divide};

/// The name under which the rest imports the first part's exports.
const FIRST: &str = "first";

pub fn split(whole: &[u8], keeps_names: bool) -> Result<[Vec<u8>; 2]> {
    // Two readings of one file list their items in the same order, but each has ids of its own.
    let read = || {
        let mut module = ModuleConfig::new()
            .generate_name_section(keeps_names)
            .generate_producers_section(false)
            .parse(whole)?;
        let parts = divide(&module);
        let slots = module.tables.add_local(false, parts.entries.len() as u64, None, RefType::FUNCREF);
        Result::Ok((module, parts, slots))
    };
    let (mut rest, parts, slots) = read()?;
    reduce_to_rest(&mut rest, parts, slots);

    let (mut first, parts, slots) = read()?;
    for item in items(&first) {
        if rest.imports.find(FIRST, &name_of(item)).is_some() {
            first.exports.add(&name_of(item), item);
        }
    }
    let load = first.exports.get_func("loadRest")?;
    (0..).zip(parts.entries).for_each(|(slot, id)| stub(&mut first, id, slots, slot, load));
    walrus::passes::gc::run(&mut first);
    Ok([first.emit_wasm(), rest.emit_wasm()])
}

fn items(module: &Module) -> Vec<ExportItem> {
    let functions = module.funcs.iter().map(|function| function.id().into());
    let tables = module.tables.iter().map(|table| table.id().into());
    let memories = module.memories.iter().map(|memory| memory.id().into());
    functions
        .chain(tables)
        .chain(memories)
        .chain(module.globals.iter().map(|global| global.id().into()))
        .collect()
}

fn name_of(item: ExportItem) -> String {
    match item {
        ExportItem::Function(id) => format!("f{}", id.index()),
        ExportItem::Table(id) => format!("t{}", id.index()),
        ExportItem::Memory(id) => format!("m{}", id.index()),
        ExportItem::Global(id) => format!("g{}", id.index()),
        ExportItem::Tag(id) => format!("e{}", id.index()),
    }
}

fn reduce_to_rest(module: &mut Module, parts: Parts, slots: TableId) {
    (module.start, module.imports, module.exports, module.data, module.elements) = Default::default();
    for item in items(module) {
        let mut import = |kind: ImportKind| module.imports.add(FIRST, &name_of(item), kind);
        match item {
            ExportItem::Function(id) => {
                let function = module.funcs.get_mut(id);
                if parts.first.contains(&id) || matches!(function.kind, FunctionKind::Import(_)) {
                    function.kind = FunctionKind::Import(ImportedFunction {
                        import: import(id.into()),
                        ty: function.ty(),
                    });
                }
            }
            ExportItem::Table(id) => {
                let table = module.tables.get_mut(id);
                (table.import, table.elem_segments) = (Some(import(id.into())), Default::default());
            }
            ExportItem::Memory(id) => {
                let memory = module.memories.get_mut(id);
                (memory.import, memory.data_segments) = (Some(import(id.into())), Default::default());
            }
            ExportItem::Global(id) => module.globals.get_mut(id).kind = GlobalKind::Import(import(id.into())),
            ExportItem::Tag(_) => {}
        }
    }
    let from_start = ElementKind::Active { table: slots, offset: ConstExpr::Value(Value::I32(0)) };
    let filling = module.elements.add(from_start, ElementItems::Functions(parts.entries));
    module.tables.get_mut(slots).elem_segments.insert(filling);
    walrus::passes::gc::run(module);
}

fn stub(module: &mut Module, id: FunctionId, slots: TableId, slot: i32, load: FunctionId) {
    let ty = module.funcs.get(id).ty();
    let (params, results) = module.types.params_results(ty);
    let (params, results) = (params.to_vec(), results.to_vec());
    let arguments: Vec<_> = params.iter().map(|&param| module.locals.add(param)).collect();
    let mut builder = FunctionBuilder::new(&mut module.types, &params, &results);
    let mut body = builder.func_body();
    body.i32_const(slot).table_get(slots).ref_is_null().if_else(None, |empty| _ = empty.call(load), |_| {});
    arguments.iter().for_each(|&argument| _ = body.local_get(argument));
    body.i32_const(slot).call_indirect(ty, slots);
    module.funcs.get_mut(id).kind = FunctionKind::Local(builder.local_func(arguments));
}
