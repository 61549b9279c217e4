//! The places that issues are filed under: what to call one, and the way there.

use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::{Catalog, Field, Issue, Kind, Pipeline, PipelineKind, Rule, Stage, expanded_id};

use crate::canvas::Link;
use crate::designer::editor::Editor;
use crate::designer::forms::{focus, focus_place};

/// Selects what shows a sought issue, and focuses its field. The form sees `sought` meanwhile, and opens the tab.
pub fn lead_to(editor: Editor, issue: Issue) {
    let place = issue.field.unwrap_or_default();
    editor.logic.with(|document| match issue.stage.as_deref().and_then(|id| document.stage(id)) {
        Some(outer) => {
            if let Some((inner, _)) = inner_at(outer, &place) {
                editor.open_boxes.update(|open| open.extend((!open.contains(&outer.id)).then(|| outer.id.clone())));
                editor.select_stage(Some(expanded_id(&outer.id, &inner.id)));
            }
        }
        None => link_at(document, &place).into_iter().for_each(|link| editor.select_link(link)),
    });
    request_animation_frame(move || {
        editor.sought.try_set(None);
        // The tab, for an issue that no field owns. It comes a frame late, after a closing dialog has given the focus back.
        request_animation_frame(|| {
            document().query_selector(".dock-pane.side [role=tab][aria-selected=true]").ok().flatten().and_then(focus);
        });
        focus_place(place);
    });
}

/// The rule of a place such as `rules[2].condition`.
pub fn rule_at<'a>(document: &'a Pipeline, place: &str) -> Option<&'a Rule> {
    document.rules.get(index_of(place.strip_prefix("rules")?)?.0)
}

fn link_at(document: &Pipeline, place: &str) -> Option<Link> {
    let from = rule_at(document, place)?.on.clone().filter(|port| port.feed().is_none())?;
    let to = document.stages.iter().find(|stage| stage.inputs.contains(&from))?.id.clone();
    Some(Link { from, to })
}

/// For a box's place such as `fragment.mask.fields[0]`: the stage inside, and the place in that.
fn inner_at<'a>(outer: &'a Stage, place: &'a str) -> Option<(&'a Stage, &'a str)> {
    let inside = place.strip_prefix("fragment.")?;
    let (id, rest) = inside.split_once('.').unwrap_or((inside, ""));
    Some((outer.fragment.as_ref()?.document.stage(id)?, rest))
}

/// The number in the `[2]` that the text starts with, and the place that follows.
fn index_of(text: &str) -> Option<(usize, &str)> {
    let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest.trim_start_matches('.')))
}

/// `Route › Routes, row 2 › Condition`
pub fn place_name(document: &Pipeline, catalog: &Catalog, stage: Option<&str>, place: Option<&str>) -> String {
    let place = place.unwrap_or_default();
    let steps = match (stage.and_then(|id| document.stage(id)), rule_at(document, place)) {
        (Some(stage), _) => within(stage.title(), steps_in_stage(stage, catalog, place)),
        (None, Some(rule)) => {
            let rest = place.split_once('.').map_or("", |(_, rest)| rest);
            within(&format!("Rule “{}”", rule.title()), steps_in(&rule.kind.fields(), rest))
        }
        (None, None) => match place.strip_prefix("test_origin.").zip(document.test_origin.as_ref()) {
            Some((rest, origin)) => within("Test origin", steps_in_stage(origin, catalog, rest)),
            None => within(kind_label(document.kind), steps_in(&catalog.pipeline_settings, place)),
        },
    };
    steps.join(" › ")
}

pub fn kind_label(kind: PipelineKind) -> &'static str {
    match kind {
        PipelineKind::Pipeline => "Pipeline",
        PipelineKind::Fragment => "Fragment",
    }
}

fn within(outer: &str, mut steps: Vec<String>) -> Vec<String> {
    steps.insert(0, outer.to_owned());
    steps
}

fn steps_in_stage(stage: &Stage, catalog: &Catalog, place: &str) -> Vec<String> {
    match inner_at(stage, place) {
        Some((inner, rest)) => within(inner.title(), steps_in_stage(inner, catalog, rest)),
        None => steps_in(catalog.stage(&stage.stage_type).map_or(&[], |definition| &definition.fields), place),
    }
}

fn steps_in(fields: &[Field], place: &str) -> Vec<String> {
    if let Some(name) = place.strip_prefix("parameters.") {
        return vec![format!("Parameter {name}")];
    }
    if let Some(rest) = place.strip_prefix("notifications.") {
        return within("Notifications", steps_in(&millrace_model::notifications::fields(), rest));
    }
    let (name, rest) = place.split_at(place.find(['.', '[']).unwrap_or(place.len()));
    let field = fields.iter().find(|field| lies_within(place, &field.name));
    let Some(label) = field.map(|field| field.label.as_str()).or_else(|| own_label(name)) else { return Vec::new() };
    match (index_of(rest), field.map(|field| &field.kind)) {
        (Some((at, rest)), Some(Kind::Table { columns })) => {
            within(&format!("{label}, row {}", at + 1), steps_in(columns, rest))
        }
        (Some((at, _)), _) => vec![format!("{label} {}", at + 1)],
        (None, _) => vec![label.to_owned()],
    }
}

/// Of the keys that documents, stages and rules have whatever their definitions say.
fn own_label(key: &str) -> Option<&'static str> {
    Some(match key {
        "name" => "Name",
        "inputs" => "Inputs",
        "events" => "Produce events",
        "required_fields" => "Required fields",
        "preconditions" => "Preconditions",
        "test_origin" => "Test origin",
        "tests" => "Test",
        "condition" => "Condition",
        "alert" => "Alert text",
        _ => return None,
    })
}
