//! The model's list of operator codes.

use std::collections::HashMap;

use super::edit::*;
use super::versions::{self, Release};
use crate::format::opcode::Opcode;
use crate::graph::{Graph, Node};
use crate::schema::{Format, Record};

pub struct Opcodes {
    target: Format,
    is_converted: bool,
    entries: Vec<(Opcode, Record)>,
    indices: HashMap<Opcode, usize>,
    newest_release: Option<Release>,
}

impl Opcodes {
    pub fn take_from(root: &mut Record, target: Format) -> Opcodes {
        let records = take_records(root, "operator_codes");
        let entries: Vec<_> = records.into_iter().map(|record| (Opcode::of(&record), record)).collect();
        // Reversed, so that the first of several wins.
        let indices =
            entries.iter().enumerate().rev().map(|(index, entry)| (entry.0.clone(), index)).collect();
        Opcodes { target, is_converted: root.table.format != target, entries, indices, newest_release: None }
    }

    /// The entry for a node that had entry `old`. One that is new or edited gets the version that it needs.
    pub fn index_for(&mut self, graph: &Graph, node: &Node, old: Option<i64>, is_edited: bool) -> i64 {
        let mut opcode = Opcode { op: node.op, custom_code: node.custom_code.clone(), version: node.version };
        // Circle's tools pay no heed to versions, and LiteRT does.
        if is_edited || self.get(old) != Some(&opcode) || (self.is_converted && self.target == Format::Tflite)
        {
            opcode.version = opcode.version.max(versions::needed_version(graph, node));
        }
        if let Some(old) = old.filter(|_| self.get(old) == Some(&opcode)) {
            return old;
        }
        self.newest_release = self.newest_release.max(versions::first_release(opcode.op, opcode.version));
        let index = self.indices.entry(opcode).or_insert_with_key(|opcode| {
            let mut record = new_record(self.target, "OperatorCode");
            opcode.store(&mut record);
            self.entries.push((opcode.clone(), record));
            self.entries.len() - 1
        });
        *index as i64
    }

    /// Whether two entries differ in their version at most.
    pub fn is_same_operator(&self, old: Option<i64>, new: i64) -> bool {
        let operator = |index| self.get(index).map(|opcode| (opcode.op, &opcode.custom_code));
        operator(old) == operator(Some(new))
    }

    /// The first LiteRT release that has every operator version that was newly given to a node.
    pub fn newest_release(&self) -> Option<Release> {
        self.newest_release
    }

    pub fn put_back(self, root: &mut Record, is_rewritten: bool) {
        let mut is_kept = vec![!is_rewritten && !self.is_converted; self.entries.len()];
        in_subgraphs(root, "operators")
            .for_each(|operator| is_kept[operator.int("opcode_index") as usize] = true);
        let indices = compact(is_kept);
        for operator in in_subgraphs(root, "operators") {
            look_up(&indices, operator.int("opcode_index"))
                .map(|index| put_int(operator, "opcode_index", index));
        }
        let kept = self.entries.into_iter().zip(indices).filter(|(_, index)| index.is_some());
        let records = kept.map(|((opcode, mut record), _)| {
            if self.is_converted {
                opcode.store(&mut record);
            }
            record
        });
        put_records(root, "operator_codes", records.collect());
    }

    fn get(&self, index: Option<i64>) -> Option<&Opcode> {
        self.entries.get(index? as usize).map(|entry| &entry.0)
    }
}
