//! Adding an engine: a token, and the command that starts an engine with it.

use leptos::prelude::*;
use millrace_model::EngineType;
use millrace_protocol::{Engine, NewToken, TokenKind};

use super::{ENGINE_TYPES, parse_labels, type_choice, use_engines};
use crate::api::{self, Submission};
use crate::kit::*;

#[component]
pub fn AddEngineDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (name, labels) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (command, engine_type) = (RwSignal::new(None), RwSignal::default());
    // The engines from before the token was made.
    let (engines, known) = (use_engines(), RwSignal::new(None::<Vec<Engine>>));
    let arrived = Memo::new(move |_| {
        let is_new =
            |engine: &Engine| known.read().as_ref().is_some_and(|all| all.iter().all(|old| old.id != engine.id));
        let is_ours = |engine: &Engine| engine.profile.name == name.read().trim();
        engines.with(|engines| engines.iter().any(|engine| is_new(engine) && is_ours(engine))) == Some(true)
    });

    let submission = Submission::default();
    let create = move || {
        let token = NewToken { name: name.read().trim().to_owned(), kind: TokenKind::Engine, days: None };
        submission.run(api::tokens::create(&token), move |created| {
            known.set(Some(engines.value.get_untracked().unwrap_or_default()));
            let labels = parse_labels(&labels.get_untracked());
            command.set(Some(command_line(&created.token, &token.name, engine_type.get_untracked(), &labels)));
        });
    };
    let progress = move || match arrived.get() {
        true => view! { <Banner tone=Tone::Success><p>"The engine has registered."</p></Banner> }.into_any(),
        false => view! { <Loading label="Waiting for the engine to register…" /> }.into_any(),
    };
    let step = move || match command.get() {
        None => view! {
            <TextField label="Name" value=name required=true error=submission.field_error("name") />
            {type_choice(engine_type)}
            <TextField
                label="Labels"
                value=labels
                hint="Optional, separated by commas. A job runs on an engine that has all of the job's labels."
            />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Create token"</SubmitButton>
            </DialogActions>
        }
        .into_any(),
        Some(text) => view! {
            <p>"Run this on the engine's machine. Copy it now: its token is not shown again."</p>
            <CopyBlock label="Command" text />
            <p class="muted">
                "Previews go from your browser straight to the engine. If it runs on another machine, add "
                <code>"--bind"</code> " with the address to listen on, and " <code>"--public-url"</code>
                " if browsers reach it at another."
            </p>
            {progress}
            <DialogDone on_close />
        }
        .into_any(),
    };
    view! {
        <Dialog
            title="Add engine"
            description="An engine connects to this hub with a token of its own."
            wide=true
            on_close
            on_submit=create
        >
            {step}
        </Dialog>
    }
}

fn command_line(token: &str, name: &str, engine_type: EngineType, labels: &[String]) -> String {
    let hub = window().location().origin().unwrap_or_default();
    let labels = labels.iter().map(|label| ("label", label.as_str()));
    let own = ENGINE_TYPES.into_iter().find(|(_, own, _)| *own == engine_type && *own != EngineType::default());
    let options = [("hub", hub.as_str()), ("token", token), ("name", name)].into_iter();
    let options = options.chain(own.map(|(name, ..)| ("type", name))).chain(labels);
    options.fold("millrace engine".to_owned(), |line, (flag, value)| format!("{line} \\\n  {}", option(flag, value)))
}

/// An option that a POSIX shell passes on unchanged, and whose value is not taken for another option.
fn option(flag: &str, value: &str) -> String {
    let plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c));
    if plain && !value.starts_with('-') {
        format!("--{flag} {value}")
    } else {
        format!("--{flag}='{}'", value.replace('\'', r"'\''"))
    }
}
