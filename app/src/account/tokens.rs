//! The tokens with which scripts and engines call the hub.

use icondata_lu::{LuKeyRound, LuPlus, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{MAX_TOKEN_DAYS, NewToken, Subject, Token, TokenKind};

use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::{ConfirmDialog, PageHeader, loaded, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Kind", ""), ("Created", ""), ("Expires", ""), ("Actions", "actions")];

#[component]
pub fn TokensPage() -> impl IntoView {
    let live = Live::expect();
    let tokens = Remote::new(move || {
        live.track(Subject::Token);
        api::tokens::list()
    });
    let (creating, revoking) = (RwSignal::new(false), RwSignal::new(None::<Token>));
    let list = loaded(tokens, move |tokens| {
        let text = "Create one to use the command line or the REST API as yourself.";
        view! {
            <section class="card">
                <Show
                    when=move || !tokens.read().is_empty()
                    fallback=move || view! { <EmptyState icon=LuKeyRound title="No tokens" text /> }
                >
                    {table("Tokens", COLUMNS, rows(tokens, |token| &token.id, move |token| row(token.get(), revoking)))}
                </Show>
            </section>
        }
        .into_any()
    });
    let confirm = move |token: Token| {
        view! {
            <ConfirmDialog
                title=format!("Revoke “{}”?", token.name)
                consequence="Whatever uses this token loses its access. This cannot be undone."
                action="Revoke"
                request=move || api::tokens::delete(&token.id)
                on_done=move || tokens.reload()
                on_close=move || revoking.set(None)
            />
        }
    };
    view! {
        <div class="page">
            <PageHeader title="API tokens" text="Credentials for the command line, scripts and engines.">
                <Button icon=LuPlus label="New token" primary=true on_click=move || creating.set(true) />
            </PageHeader>
            {list}
        </div>
        <Show when=move || creating.get()><NewTokenDialog on_close=move || creating.set(false) /></Show>
        {move || revoking.get().map(confirm)}
    }
    .into_any()
}

fn row(token: Token, revoking: RwSignal<Option<Token>>) -> AnyView {
    let kind = match token.kind {
        TokenKind::Api => "API",
        TokenKind::Engine => "Engine",
    };
    let (name, creator, created_at) = (token.name.clone(), token.user.name.clone(), token.created_at);
    let expiry = match token.expires_at {
        None => "Never".into_any(),
        Some(ms) if ms <= now_ms() => view! { <Badge tone=Tone::Danger>"Expired"</Badge> }.into_any(),
        Some(ms) => view! { <Countdown ms /> }.into_any(),
    };
    view! {
        <tr>
            <td class="name">{name.clone()}</td>
            <td><Badge>{kind}</Badge></td>
            <td class="muted"><RelativeTime ms=created_at /><div class="detail">{creator}</div></td>
            <td class="muted">{expiry}</td>
            <td class="actions">
                <IconButton
                    icon=LuTrash2
                    label=format!("Revoke {name}")
                    on_click=move || revoking.set(Some(token.clone()))
                />
            </td>
        </tr>
    }
    .into_any()
}

#[component]
fn NewTokenDialog(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (name, secret) = (RwSignal::new(String::new()), RwSignal::new(None));
    let (days, submission) = (RwSignal::new(String::new()), Submission::default());
    let live = Live::expect();
    let create = move || {
        let token = NewToken {
            name: name.get(),
            kind: TokenKind::Api,
            days: days.read().parse::<f64>().ok().map(|days| days as u32),
        };
        submission.run(api::tokens::create(&token), move |created| {
            secret.set(Some(created.token));
            live.refresh(Subject::Token);
        });
    };
    let step = move || {
        match secret.get() {
        None => view! {
            <TextField label="Name" value=name required=true error=submission.field_error("name") />
            <NumberField label="Days until it expires" value=days range=(1, MAX_TOKEN_DAYS.into()) placeholder="Never" />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close>
                <SubmitButton busy=submission.busy>"Create token"</SubmitButton>
            </DialogActions>
        }
        .into_any(),
        Some(text) => view! {
            <CopyBlock label="Token" text />
            <p class="muted">"The command line reads it from " <code>"MILLRACE_TOKEN"</code> "."</p>
            <Banner tone=Tone::Warning><p>"Copy it now: it is not shown again."</p></Banner>
            <DialogDone on_close />
        }
        .into_any(),
    }
    };
    view! {
        <Dialog title="New API token" description="It can do everything that you can." on_close on_submit=create>
            {step}
        </Dialog>
    }
}
