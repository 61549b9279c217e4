//! Compiles a pipeline's enabled rules, and puts those on links with the stages whose outputs they watch.

use std::sync::Arc;

use millrace_model::{Catalog, Issue, Pipeline, Rule, RuleKind};
use millrace_record::expression::Environment;
use millrace_stage::SettingError;

use super::{Node, Placement, issue_of, shared_context};
use crate::Launch;
use crate::rules::{self, Gauge, LinkRule};

/// `pipeline` is expanded and valid. Its first `own` rules are the document's, and the others its fragments'.
pub fn attach(
    pipeline: &Pipeline,
    own: usize,
    catalog: &Catalog,
    environment: &Environment,
    nodes: &mut [Node],
) -> Vec<Issue> {
    let mut attach = |rule: &Rule| {
        let Some(port) = &rule.on else { return Gauge::compile(rule, environment).map(drop) };
        let outputs = pipeline.stage(&port.stage).map(|stage| pipeline.outputs_of(catalog, stage)).unwrap_or_default();
        let lane = outputs.iter().position(|output| *output == port.output);
        let place = nodes.iter_mut().find(|node| node.id == port.stage).zip(lane);
        let (node, lane) = place.ok_or_else(|| SettingError::new("on", format!("`{port}` does not exist.")))?;
        node.rules.push(Arc::new(LinkRule::compile(rule, lane, environment)?));
        Ok(())
    };
    let issue = |at: usize, rule: &Rule, error: SettingError| match at < own {
        true => issue_of(error.within(&format!("rules[{at}]"))),
        false => Issue::new(error.code, format!("In a fragment's rule “{}”: {}", rule.title(), error.message)),
    };
    rules::enabled(pipeline).filter_map(|(at, rule)| attach(rule).err().map(|error| issue(at, rule, error))).collect()
}

/// The enabled metric rules of an expanded pipeline. They outlast a plan, which a run makes anew for each attempt; if
/// one is faulty, that is for the plan to tell.
pub fn gauges(launch: &Launch, pipeline: &Pipeline) -> Vec<Gauge> {
    let mut metric =
        rules::enabled(pipeline).map(|(_, rule)| rule).filter(|rule| rule.kind == RuleKind::Metric).peekable();
    let context = metric.peek().and_then(|_| shared_context(launch, pipeline, Placement::default()).ok());
    let Some((context, _)) = context else { return Vec::new() };
    metric.filter_map(|rule| Gauge::compile(rule, &context.environment).ok()).collect()
}
