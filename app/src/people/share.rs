//! The Share dialog, which any page can open for anything that has an owner.

use icondata_lu::{LuCrown, LuShare2, LuX};
use leptos::prelude::*;
use millrace_protocol::{Allowed, Named, NewShare, NewSharing, Party, Share, Sharing, Subject};

use super::picker::{party_face, picker};
use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::{loaded, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("Shared with", ""), ("Read", ""), ("Write", ""), ("Execute", ""), ("Actions", "actions")];
const WITHOUT_EXECUTE: &[(&str, &str)] = &[COLUMNS[0], COLUMNS[1], COLUMNS[2], COLUMNS[4]];

#[derive(Clone, Copy)]
pub struct Sharer(RwSignal<Option<Named>>);

impl Sharer {
    /// Gives the place in which the dialog shows.
    pub fn provide() -> AnyView {
        let open = RwSignal::new(None);
        provide_context(Self(open));
        let on_close = Callback::new(move |()| open.set(None));
        (move || open.get().map(|thing| untrack(|| dialog(thing, on_close)))).into_any()
    }

    pub fn expect() -> Self {
        expect_context()
    }

    pub fn open(self, id: &str, name: &str) {
        self.0.set(Some(Named { id: id.to_owned(), name: name.to_owned() }));
    }

    /// `thing` gives its id and its name.
    pub fn menu_item(thing: impl Fn() -> (String, String) + Send + Sync + 'static) -> AnyView {
        let sharer = Self::expect();
        let open = move || {
            let (id, name) = thing();
            sharer.open(&id, &name);
        };
        view! { <MenuItem icon=LuShare2 on_click=open>"Share"</MenuItem> }.into_any()
    }
}

/// What is being edited.
#[derive(Clone, Copy)]
struct Draft {
    owner: RwSignal<Named>,
    shares: RwSignal<Vec<Share>>,
    is_locked: bool,
    /// A connection is not run.
    has_execute: bool,
}

fn dialog(Named { id, name }: Named, on_close: Callback<()>) -> AnyView {
    let (id, live, submission) = (StoredValue::new(id), Live::expect(), Submission::default());
    let stored = Remote::new(move || api::people::sharing(&id.read_value()));
    let (owner, shares) = (RwSignal::new(Named { id: String::new(), name: String::new() }), RwSignal::new(Vec::new()));
    let save = move || {
        let new_share = |Share { with, allowed }| NewShare { with: with.id, allowed };
        let new = NewSharing { owner: Some(owner.get().id), shares: shares.get().into_iter().map(new_share).collect() };
        submission.run(api::people::share(&id.read_value(), &new), move |_| {
            live.refresh_all();
            on_close.run(());
        });
    };
    let content = loaded(stored, move |stored| {
        let stored = stored.get();
        owner.set(stored.owner.clone());
        shares.set(stored.shares.clone());
        let end = match stored.can_share {
            true => view! { <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>"Save"</SubmitButton></DialogActions> }.into_any(),
            false => view! { <DialogDone on_close /> }.into_any(),
        };
        let form = form(
            &stored,
            Draft { owner, shares, is_locked: !stored.can_share, has_execute: stored.subject != Subject::Connection },
        );
        view! { {form} <ErrorBanner message=submission.message() /> {end} }.into_any()
    });
    view! { <Dialog title=format!("Share “{name}”") wide=true on_close on_submit=save>{content}</Dialog> }.into_any()
}

fn form(stored: &Sharing, draft: Draft) -> AnyView {
    let Draft { owner, shares, is_locked, has_execute } = draft;
    let is_offered =
        move |party: Party| party.id != owner.read().id && shares.read().iter().all(|it| it.with.id != party.id);
    let add = move |with| shares.write().push(Share { with, allowed: Allowed::default() });
    let note = match (&stored.follows, stored.subject) {
        (Some(_), Subject::Engine) => "This engine is shared as its deployment is. Share that to change it.",
        (Some(_), _) => "This job is shared as its template or its pipeline is. Share that to change it.",
        _ if is_locked => "Only its owner or an administrator can change this.",
        (_, Subject::Pipeline) => "Write is for editing and publishing, and execute for test runs.",
        (_, Subject::Connection) => "Read is for using it, and write for seeing and changing its settings.",
        (_, Subject::Engine) => {
            "Write is for configuring and removing it, and execute for running and previewing on it."
        }
        (_, Subject::Schedule) => "Write is for editing and deleting it, and execute for pausing and resuming.",
        (_, Subject::Topology) => {
            "Write is for editing it and its SLAs, and execute for acknowledging alerts and starting the jobs that one may run."
        }
        (_, Subject::Subscription) => {
            "Write is for editing and deleting it, and execute for testing it and retrying its deliveries."
        }
        (_, Subject::Report) => "Write is for editing and deleting it, and execute for generating and mailing it.",
        (_, Subject::Agent) => {
            "Write is for replacing its token and removing it, and execute for deploying through it."
        }
        (_, Subject::Deployment) => {
            "Write is for editing and deleting it, and execute for starting and scaling it and running jobs on its engines."
        }
        _ => {
            "Write is for editing and deleting it, and execute for running it, which also takes read on its pipeline and connections."
        }
    };
    view! {
        <p>"Owned by " <strong>{move || owner.get().name}</strong> ". " <span class="muted">{note}</span></p>
        {(!is_locked).then(|| picker("Search users and groups", Callback::new(is_offered), Callback::new(add)))}
        <Show when=move || !shares.read().is_empty() fallback=|| view! { <p class="muted">"It is shared with nobody."</p> }>
            {table("Shares", if has_execute { COLUMNS } else { WITHOUT_EXECUTE }, rows(shares, |share| &share.with.id, move |share| row(share, draft)))}
        </Show>
    }
    .into_any()
}

fn row(share: Memo<Share>, Draft { owner, shares, is_locked, has_execute }: Draft) -> AnyView {
    let party = StoredValue::new(share.get().with);
    let name = party.read_value().name.clone();
    let tick = |verb: &str, part: fn(&mut Allowed) -> &mut bool| {
        let set = move |event| {
            let mut shares = shares.write();
            if let Some(own) = shares.iter_mut().find(|it| it.with.id == party.read_value().id) {
                *part(&mut own.allowed) = event_target_checked(&event);
            }
        };
        let (label, is_on) = (format!("{name} may {verb}"), move || *part(&mut share.get().allowed));
        view! { <td><input type="checkbox" aria-label=label disabled=is_locked prop:checked=is_on on:change=set /></td> }
    };
    let remove = move || {
        let id = party.get_value().id;
        shares.write().retain(|it| it.with.id != id);
    };
    // The former owner keeps every permission, until they take it away.
    let hand_over = move || {
        let (Party { id, name, .. }, former) = (party.get_value(), owner.get());
        remove();
        owner.set(Named { id, name });
        let with = Party { id: former.id, name: former.name, email: None, is_group: false, is_everyone: false };
        shares.write().push(Share { with, allowed: Allowed::ALL });
    };
    let actions = (!is_locked).then(|| {
        let crown = view! { <IconButton icon=LuCrown label=format!("Make {name} the owner") on_click=hand_over /> };
        let cross = view! { <IconButton icon=LuX label=format!("Stop sharing with {name}") on_click=remove /> };
        ((!party.read_value().is_group).then_some(crown), cross)
    });
    let (write, execute) =
        (tick("write", |allowed| &mut allowed.write), tick("execute", |allowed| &mut allowed.execute));
    view! {
        <tr>
            <td class="name wide">{party_face(&party.read_value())}</td>
            <td><input type="checkbox" aria-label=format!("{name} may read") checked disabled /></td>
            {write}
            {has_execute.then_some(execute)}
            <td class="actions">{actions}</td>
        </tr>
    }
    .into_any()
}
