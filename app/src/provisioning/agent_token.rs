//! Adding an agent or replacing its token, and the commands that give it that.

use leptos::prelude::*;
use millrace_protocol::{Agent, AgentToken, NewAgent};

use crate::api::{self, Remote, Submission};
use crate::kit::*;

/// Without an agent, it adds one.
pub fn token_dialog(existing: Option<Agent>, agents: Remote<Vec<Agent>>, on_close: Callback<()>) -> AnyView {
    let (name, issued, submission) = (RwSignal::new(String::new()), RwSignal::new(None), Submission::default());
    let is_new = existing.is_none();
    let title = existing.as_ref().map_or("Add agent".to_owned(), |it| format!("Replace the token of “{}”", it.name));
    let submit = move || {
        let request = match &existing {
            Some(agent) => api::provisioning::replace_token(&agent.id),
            None => api::provisioning::add_agent(&NewAgent { name: name.get() }),
        };
        submission.run(request, move |token| {
            issued.set(Some(token));
            agents.reload();
        });
    };
    let question = move || {
        match is_new {
        true => view! {
            <TextField label="Name" value=name required=true hint="Such as its cluster's." error=submission.field_error("name") />
        }
        .into_any(),
        false => view! {
            <p class="muted">"The agent stops until it has the new one. Engines that run carry on, but no other can start."</p>
        }
        .into_any(),
    }
    };
    let step = move || {
        match issued.get() {
        None => view! {
            {question()}
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Create token"</SubmitButton></DialogActions>
        }
        .into_any(),
        Some(AgentToken { id, token }) => view! {
            <p>
                {is_new.then(|| view! { "Set the image and this hub's address in " <code>"deploy/agent.yaml"</code> ". " })}
                "Copy this now: the token is not shown again."
            </p>
            <CopyBlock label="Commands" text=commands(&token, is_new) />
            {is_new.then(|| arrival(id, agents))}
            <DialogDone on_close />
        }
        .into_any(),
    }
    };
    view! { <Dialog title wide=true on_close on_submit=submit>{step}</Dialog> }.into_any()
}

fn commands(token: &str, is_new: bool) -> String {
    let first = if is_new { "apply -f deploy/agent.yaml" } else { "-n millrace delete secret millrace-agent" };
    let last = if is_new { "" } else { "\nkubectl -n millrace rollout restart deployment millrace-agent" };
    format!(
        "kubectl {first}\nkubectl -n millrace create secret generic millrace-agent \\\n  --from-literal=token={token}{last}"
    )
}

fn arrival(id: String, agents: Remote<Vec<Agent>>) -> AnyView {
    let is_online = Memo::new(move |_| agents.with(|all| all.iter().any(|it| it.id == id && it.is_online)));
    let progress = move || match is_online.get() {
        Some(true) => view! { <Banner tone=Tone::Success><p>"The agent has connected."</p></Banner> }.into_any(),
        _ => view! { <Loading label="Waiting for the agent to connect…" /> }.into_any(),
    };
    progress.into_any()
}
