//! Stages and rules that came or went. These steps rewrite the two sides, so that the rest can be merged id by id.

use super::Merger;
use crate::diff::links_of;
use crate::edit::first_unused;
use crate::{Pipeline, Port, Rule, Stage};

/// Starts the key of the clash over a stage that one side removed and the other went on using.
pub(super) const REMOVAL: &str = "removal of ";
/// The setting in which a metric rule names its stage.
const RULE_STAGE: &str = "stage";

/// Two authors who add the same type of stage, or a rule, get the same fresh id. Mine take other ids.
pub(super) fn keep_additions_apart(base: &Pipeline, mine: &mut Pipeline, theirs: &Pipeline) {
    // Renaming one stage changes the inputs of the next, which may be a namesake too.
    while let Some(id) = namesake([&base.stages, &mine.stages, &theirs.stages], |stage| &stage.id) {
        let fresh = fresh_id(&id, |id| [base, mine, theirs].iter().any(|side| side.stage(id).is_some()));
        rename_stage(mine, &id, &fresh);
    }
    while let Some(id) = namesake([&base.rules, &mine.rules, &theirs.rules], |rule| &rule.id) {
        let fresh =
            fresh_id(&id, |id| [base, mine, theirs].iter().flat_map(|side| &side.rules).any(|rule| rule.id == id));
        mine.rules.iter_mut().filter(|rule| rule.id == id).for_each(|rule| rule.id.clone_from(&fresh));
    }
    while let Some(name) = namesake([&base.tests, &mine.tests, &theirs.tests], |test| &test.name) {
        let is_taken = |name: &str| [base, mine, theirs].iter().flat_map(|side| &side.tests).any(|it| it.name == name);
        let fresh = first_unused(&name, ' ', is_taken);
        mine.tests.iter_mut().filter(|test| test.name == name).for_each(|test| test.name.clone_from(&fresh));
    }
}

/// An id under which the two sides added different things.
fn namesake<T: PartialEq>([base, mine, theirs]: [&Vec<T>; 3], id: fn(&T) -> &String) -> Option<String> {
    let has = |items: &[T], wanted: &String| items.iter().any(|item| id(item) == wanted);
    let is_namesake = |item: &&T| !has(base, id(item)) && has(theirs, id(item)) && !theirs.contains(item);
    mine.iter().find(is_namesake).map(|item| id(item).clone())
}

fn fresh_id(id: &str, is_taken: impl Fn(&str) -> bool) -> String {
    (2_u32..).map(|number| format!("{id}_{number}")).find(|id| !is_taken(id)).unwrap_or_default()
}

fn rename_stage(document: &mut Pipeline, old: &str, new: &str) {
    let rename = |id: &mut String| {
        if id == old {
            new.clone_into(id);
        }
    };
    for stage in &mut document.stages {
        rename(&mut stage.id);
        stage.inputs.iter_mut().for_each(|port| rename(&mut port.stage));
    }
    for rule in &mut document.rules {
        rule.on.iter_mut().for_each(|port| rename(&mut port.stage));
        if let Some(stage) = rule.settings.get_mut(RULE_STAGE).filter(|stage| **stage == old) {
            *stage = new.into();
        }
    }
    document.tests.iter_mut().for_each(|test| test.rename_stages(&|id| (id == old).then(|| new.to_owned())));
    if let Some(position) = document.layout.shift_remove(old) {
        document.layout.insert(new.to_owned(), position);
    }
}

impl Merger<'_> {
    /// Leaves each stage of the base in both sides or in neither, with its links and rules.
    pub(super) fn settle_removals(&mut self, base: &Pipeline, mine: &mut Pipeline, theirs: &mut Pipeline) {
        let mut restored = Vec::new();
        let mut removed = Vec::new();
        for stage in &base.stages {
            let i_keep = mine.stage(&stage.id).is_some();
            if i_keep == theirs.stage(&stage.id).is_some() {
                continue;
            }
            let is_disputed = is_worked_on(stage, base, if i_keep { mine } else { theirs });
            let stays = is_disputed && self.prefers_theirs(format!("{REMOVAL}{}", stage.id)) != i_keep;
            if stays { &mut restored } else { &mut removed }.push((stage, i_keep));
        }
        for (stage, i_keep) in removed {
            let keeper = if i_keep { &mut *mine } else { &mut *theirs };
            keeper.stages.retain(|other| other.id != stage.id);
            keeper.rules.retain(|rule| !watches(rule, &stage.id));
        }
        for (stage, i_keep) in restored {
            restore(stage, base, if i_keep { theirs } else { mine });
        }
    }
}

pub(super) fn unlinked(stage: &Stage) -> Stage {
    Stage { inputs: Vec::new(), ..stage.clone() }
}

fn watches(rule: &Rule, stage: &str) -> bool {
    rule.on.as_ref().is_some_and(|port| port.stage == stage)
}

/// Whether `side` has changed this stage of the base, linked something to it, or put a rule on it.
fn is_worked_on(stage: &Stage, base: &Pipeline, side: &Pipeline) -> bool {
    let touches = |(from, to): &(&Port, &String)| from.stage == stage.id || **to == stage.id;
    side.stage(&stage.id).is_some_and(|kept| unlinked(kept) != unlinked(stage))
        || links_of(side).filter(touches).any(|link| !links_of(base).any(|old| old == link))
        || side.rules.iter().any(|rule| watches(rule, &stage.id) && !base.rules.contains(rule))
}

/// Takes back the removal of a stage of the base, and of all that went with it.
fn restore(stage: &Stage, base: &Pipeline, side: &mut Pipeline) {
    side.stages.push(stage.clone());
    side.layout.extend(base.layout.get(&stage.id).map(|position| (stage.id.clone(), *position)));
    for (from, to) in links_of(base).filter(|(from, _)| from.stage == stage.id) {
        if let Some(target) = side.stage_mut(to).filter(|target| !target.inputs.contains(from)) {
            target.inputs.push(from.clone());
        }
    }
    for rule in base.rules.iter().filter(|rule| watches(rule, &stage.id)) {
        if !side.rules.iter().any(|kept| kept.id == rule.id) {
            side.rules.push(rule.clone());
        }
    }
    let Some(used) = &stage.fragment else { return };
    for name in used.document.parameters.keys().map(|name| format!("{}{name}", used.prefix)) {
        if let Some(value) = base.parameters.get(&name) {
            side.parameters.entry(name).or_insert_with(|| value.clone());
        }
    }
}
