//! Joining two authors' edits of one document.
//!
//! What only one of them changed is taken as it is. Where both changed the same thing differently, that is a [`Clash`],
//! and the caller chooses. Positions never clash: if both moved a stage, it goes where I put it.

mod settings;
mod stages;
mod testing;

use indexmap::{IndexMap, IndexSet};

use crate::diff::{self, Diff, Status};
use crate::{Catalog, Pipeline, Rule, Stage, notifications};

#[derive(Clone, Copy)]
pub struct Merge<'a> {
    /// What both started from.
    pub base: &'a Pipeline,
    pub mine: &'a Pipeline,
    pub theirs: &'a Pipeline,
    pub catalog: &'a Catalog,
}

/// One choice to make. Its texts are fit to show: they hold no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clash {
    /// Names it to [`Merge::document`].
    pub key: String,
    /// Such as `Directory › Batch size`.
    pub place: String,
    /// None where that side has removed it.
    pub mine: Option<String>,
    pub theirs: Option<String>,
}

impl Merge<'_> {
    /// The joined document. Each clash goes my way, unless its key is in `theirs_win`.
    pub fn document(self, theirs_win: &[String]) -> Pipeline {
        self.run(theirs_win).0
    }

    pub fn clashes(self) -> Vec<Clash> {
        let (mine, forks) = self.run(&[]);
        // A clash is described by what choosing the other side would change. If that is nothing, it is no clash.
        let describe = |key: String| {
            let theirs = self.document(std::slice::from_ref(&key));
            let stage = key.strip_prefix(stages::REMOVAL);
            let change = diff::between(&mine, &theirs, self.catalog);
            let (place, mine, theirs) = sides_of(change, stage)?;
            Some(Clash { key, place, mine, theirs })
        };
        forks.into_iter().filter_map(describe).collect()
    }

    fn run(self, theirs_win: &[String]) -> (Pipeline, IndexSet<String>) {
        let mut merger = Merger { catalog: self.catalog, theirs_win, forks: IndexSet::new() };
        if let Some(settled) = settled([self.base, self.mine, self.theirs]) {
            return (settled.clone(), merger.forks);
        }
        let (mut mine, mut theirs) = (self.mine.clone(), self.theirs.clone());
        stages::keep_additions_apart(self.base, &mut mine, &theirs);
        merger.settle_removals(self.base, &mut mine, &mut theirs);
        (merger.pipeline([self.base, &mine, &theirs]), merger.forks)
    }
}

/// The place of a change and its two sides. With `stage`, it is about whether that stage stays.
fn sides_of(change: Diff, stage: Option<&str>) -> Option<(String, Option<String>, Option<String>)> {
    let is_wanted = |part: &diff::Part| stage.is_none_or(|id| matches!(part, diff::Part::Stage(own) if own == id));
    let section = change.sections.into_iter().find(|section| is_wanted(&section.part))?;
    let kept = || Some("Kept, with its changes".to_owned());
    let list = |side: fn(&diff::Line) -> &Option<String>| {
        let texts = section.lines.iter().filter_map(|line| Some(format!("{}: {}", line.label, side(line).as_ref()?)));
        Some(texts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    };
    let title = section.title.clone();
    Some(match (section.status, section.lines.as_slice()) {
        (Status::Added, _) => (title, None, kept()),
        (Status::Removed, _) => (title, kept(), None),
        (Status::Changed, [line]) => (format!("{title} › {}", line.label), line.old.clone(), line.new.clone()),
        (Status::Changed, _) => (title, list(|line| &line.old), list(|line| &line.new)),
    })
}

/// One thing as the base has it, as I have it, and as they have it.
type Sides<T> = [T; 3];

/// The outcome, unless both sides changed it differently.
fn settled<T: PartialEq>([base, mine, theirs]: Sides<T>) -> Option<T> {
    if mine == base { Some(theirs) } else { (theirs == base || theirs == mine).then_some(mine) }
}

/// All three, if none is missing.
fn all<T>([base, mine, theirs]: Sides<Option<T>>) -> Option<Sides<T>> {
    Some([base?, mine?, theirs?])
}

struct Merger<'a> {
    catalog: &'a Catalog,
    theirs_win: &'a [String],
    /// The keys of the choices met so far.
    forks: IndexSet<String>,
}

impl Merger<'_> {
    fn prefers_theirs(&mut self, key: String) -> bool {
        let wins = self.theirs_win.contains(&key);
        self.forks.insert(key);
        wins
    }

    /// Merges something that has no parts.
    fn pick<T: PartialEq + Copy>(&mut self, key: &str, sides: Sides<T>) -> T {
        settled(sides).unwrap_or_else(|| sides[if self.prefers_theirs(key.to_owned()) { 2 } else { 1 }])
    }

    fn member<O, T: PartialEq + Clone>(&mut self, key: &str, name: &str, sides: Sides<&O>, of: fn(&O) -> &T) -> T {
        self.pick(&format!("{key}/{name}"), sides.map(of)).clone()
    }

    fn pipeline(&mut self, sides: Sides<&Pipeline>) -> Pipeline {
        let [base, mine, theirs] = sides;
        let mut stages = self.by_id("stages", sides.map(|side| &side.stages), |stage| &stage.id, Self::stage);
        let present: IndexSet<_> = stages.iter().map(|stage| stage.id.clone()).collect();
        for stage in &mut stages {
            stage.inputs.retain(|port| present.contains(&port.stage) || base.stage(&port.stage).is_none());
        }
        let position = |id: String| {
            let [base, mine, theirs] = sides.map(|side| side.layout.get(&id).copied());
            Some((id, settled([base, mine, theirs]).flatten().or(mine).or(theirs)?))
        };
        let parameters = self.entries("parameters", sides.map(|side| &side.parameters));
        let test_origins = sides.map(|side| side.test_origin.as_ref());
        Pipeline {
            format: mine.format.max(theirs.format),
            kind: self.member("", "kind", sides, |side| &side.kind),
            name: self.member("", "name", sides, |side| &side.name),
            description: self.member("", "description", sides, |side| &side.description),
            engine: self.member("", "engine", sides, |side| &side.engine),
            parameters,
            settings: self.settings("settings", &self.catalog.pipeline_settings, sides.map(|side| &side.settings)),
            stages,
            test_origin: self.optional("test_origin", test_origins, Self::stage),
            rules: self.by_id("rules", sides.map(|side| &side.rules), |rule| &rule.id, Self::rule),
            notifications: self.settings(
                "notifications",
                &notifications::fields(),
                sides.map(|side| &side.notifications),
            ),
            unsupported: members(sides.map(|side| &side.unsupported)),
            tests: self.by_id("tests", sides.map(|side| &side.tests), |test| &test.name, Self::test),
            layout: present.into_iter().filter_map(position).collect(),
        }
    }

    /// Merges by parts what all three have, and as a whole what some lack.
    fn optional<T: PartialEq + Clone>(
        &mut self,
        key: &str,
        sides: Sides<Option<&T>>,
        merge: fn(&mut Self, &str, Sides<&T>) -> T,
    ) -> Option<T> {
        match all(sides) {
            Some(present) if settled(present).is_none() => Some(merge(self, key, present)),
            _ => self.pick(key, sides).cloned(),
        }
    }

    fn by_id<T: PartialEq + Clone>(
        &mut self,
        key: &str,
        sides: Sides<&Vec<T>>,
        id: fn(&T) -> &String,
        merge: fn(&mut Self, &str, Sides<&T>) -> T,
    ) -> Vec<T> {
        // A draft may use an id twice, so each also goes by its number among its namesakes.
        let indexed = sides.map(|items| {
            let mut indexed = IndexMap::new();
            for item in items {
                let number = (0..).find(|number| !indexed.contains_key(&(id(item), *number))).unwrap_or(0_usize);
                indexed.insert((id(item), number), item);
            }
            indexed
        });
        let ids: IndexSet<_> = indexed[1].keys().chain(indexed[2].keys()).collect();
        let one = |id @ (name, number): &(&String, usize)| {
            self.optional(
                &format!("{key}/{name}#{number}"),
                indexed.each_ref().map(|side| side.get(id).copied()),
                merge,
            )
        };
        ids.into_iter().filter_map(one).collect()
    }

    fn stage(&mut self, key: &str, sides: Sides<&Stage>) -> Stage {
        let [base, mine, theirs] = sides;
        // In a set-based stage the order of the inputs is an edit too.
        let inputs = match mine.inputs == base.inputs && self.catalog.engine.is_set_based() {
            true => theirs.inputs.clone(),
            false => members(sides.map(|side| &side.inputs)),
        };
        // One type's settings mean nothing to another.
        if base.stage_type != mine.stage_type || base.stage_type != theirs.stage_type {
            return Stage { inputs, ..self.pick(key, sides.map(stages::unlinked).each_ref()).clone() };
        }
        let fields = self.catalog.stage(&base.stage_type).map_or(&[][..], |definition| &definition.fields);
        Stage {
            id: mine.id.clone(),
            stage_type: mine.stage_type.clone(),
            name: self.member(key, "name", sides, |side| &side.name),
            description: self.member(key, "description", sides, |side| &side.description),
            inputs,
            required_fields: members(sides.map(|side| &side.required_fields)),
            preconditions: self.texts(&format!("{key}/preconditions"), sides.map(|side| &side.preconditions)),
            on_error: self.member(key, "on_error", sides, |side| &side.on_error),
            events: self.member(key, "events", sides, |side| &side.events),
            settings: self.settings(&format!("{key}/settings"), fields, sides.map(|side| &side.settings)),
            unsupported: members(sides.map(|side| &side.unsupported)),
            foreign: self.member(key, "foreign", sides, |side| &side.foreign),
            fragment: self.member(key, "fragment", sides, |side| &side.fragment),
        }
    }

    fn rule(&mut self, key: &str, sides: Sides<&Rule>) -> Rule {
        let kind = self.member(key, "kind", sides, |side| &side.kind);
        Rule {
            id: sides[1].id.clone(),
            kind,
            enabled: self.member(key, "enabled", sides, |side| &side.enabled),
            label: self.member(key, "label", sides, |side| &side.label),
            condition: self.member(key, "condition", sides, |side| &side.condition),
            alert: self.member(key, "alert", sides, |side| &side.alert),
            on: self.member(key, "on", sides, |side| &side.on),
            settings: self.settings(&format!("{key}/settings"), &kind.fields(), sides.map(|side| &side.settings)),
        }
    }
}

/// Merges lists whose order means nothing: what either side added is in, and what either removed is out.
fn members<T: PartialEq + Clone>([base, mine, theirs]: Sides<&Vec<T>>) -> Vec<T> {
    let kept = mine.iter().filter(|item| theirs.contains(item) || !base.contains(item));
    let added = theirs.iter().filter(|item| !base.contains(item) && !mine.contains(item));
    kept.chain(added).cloned().collect()
}
