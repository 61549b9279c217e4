//! The links of a pipeline as a graph over the indexes of its stages. Links to missing stages are left out.

use std::collections::{BTreeSet, HashMap};

use crate::Pipeline;

pub struct Graph {
    predecessors: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
}

impl Graph {
    pub fn of(pipeline: &Pipeline) -> Self {
        let stages = &pipeline.stages;
        let index: HashMap<&str, usize> = stages.iter().enumerate().map(|(at, stage)| (&*stage.id, at)).collect();
        let mut graph =
            Self { predecessors: vec![Vec::new(); stages.len()], successors: vec![Vec::new(); stages.len()] };
        for (to, stage) in stages.iter().enumerate() {
            for &from in stage.inputs.iter().filter_map(|port| index.get(&*port.stage)) {
                graph.predecessors[to].push(from);
                graph.successors[from].push(to);
            }
        }
        graph
    }

    pub fn predecessors(&self, stage: usize) -> &[usize] {
        &self.predecessors[stage]
    }

    /// Each stage after those that feed it, and otherwise in document order. Stages on or after a cycle are left out.
    pub fn order(&self) -> Vec<usize> {
        let mut waiting_for: Vec<usize> = self.predecessors.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<usize> = (0..waiting_for.len()).filter(|&stage| waiting_for[stage] == 0).collect();
        let mut order = Vec::with_capacity(waiting_for.len());
        while let Some(stage) = ready.pop_first() {
            order.push(stage);
            for &next in &self.successors[stage] {
                waiting_for[next] -= 1;
                if waiting_for[next] == 0 {
                    ready.insert(next);
                }
            }
        }
        order
    }

    /// The stages of one cycle, in the direction of flow, if there is any.
    pub fn cycle(&self) -> Option<Vec<usize>> {
        let mut stuck = vec![true; self.predecessors.len()];
        self.order().into_iter().for_each(|stage| stuck[stage] = false);
        // Every stuck stage has a stuck predecessor, so walking backwards must come round.
        let mut walk = vec![stuck.iter().position(|&is_stuck| is_stuck)?];
        loop {
            let previous = *self.predecessors[*walk.last()?].iter().find(|&&stage| stuck[stage])?;
            if let Some(start) = walk.iter().position(|&stage| stage == previous) {
                walk[start + 1..].reverse();
                return Some(walk.split_off(start));
            }
            walk.push(previous);
        }
    }

    /// The stages from which records can flow to this one. It is among them only if it lies on a cycle.
    pub fn upstream_of(&self, stage: usize) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        let mut pending = vec![stage];
        while let Some(stage) = pending.pop() {
            pending.extend(self.predecessors[stage].iter().filter(|&&before| found.insert(before)));
        }
        found
    }

    /// Whether records can flow from one stage to the other. A stage reaches itself.
    pub fn reaches(&self, from: usize, to: usize) -> bool {
        let mut seen = vec![false; self.successors.len()];
        let mut pending = vec![from];
        while let Some(stage) = pending.pop() {
            if !std::mem::replace(&mut seen[stage], true) {
                pending.extend(&self.successors[stage]);
            }
        }
        seen[to]
    }
}
