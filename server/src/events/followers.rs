//! Hands each change to those who asked for it, and wakes nobody else.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use millrace_protocol::Change;
use tokio::sync::mpsc;

/// A follower that falls further behind than this is cut off. A bulk action on thousands of jobs stays within it.
const BACKLOG: usize = 100_000;
const MAX_BURST: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    /// All that happens in the organization with this id.
    Organization(String),
    /// What happens to the thing with this id.
    Thing(String),
    /// This action, on any thing of any organization.
    Action(String),
}

type Mailboxes = HashMap<Topic, Vec<mpsc::Sender<Change>>>;

#[derive(Clone, Default)]
pub struct Followers(Arc<Mutex<Mailboxes>>);

impl Followers {
    pub fn admit(&self) -> Follower {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        Follower { followers: self.clone(), topics: HashSet::new(), sender, receiver }
    }

    pub fn tell(&self, organization: String, change: &Change) {
        let mailboxes = self.mailboxes();
        let (thing, action) = (Topic::Thing(change.id.clone()), Topic::Action(change.action.clone()));
        for topic in [Topic::Organization(organization), thing, action] {
            for mailbox in mailboxes.get(&topic).into_iter().flatten() {
                // One that is full stays so until its owner looks, and so finds out.
                mailbox.try_send(change.clone()).ok();
            }
        }
    }

    fn mailboxes(&self) -> MutexGuard<'_, Mailboxes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Follower {
    followers: Followers,
    topics: HashSet<Topic>,
    sender: mpsc::Sender<Change>,
    receiver: mpsc::Receiver<Change>,
}

impl Follower {
    pub fn follow(&mut self, topic: Topic) {
        if self.topics.insert(topic.clone()) {
            self.followers.mailboxes().entry(topic).or_default().push(self.sender.clone());
        }
    }

    pub fn unfollow(&mut self, topic: &Topic) {
        self.topics.remove(topic);
        let mut mailboxes = self.followers.mailboxes();
        if let Some(senders) = mailboxes.get_mut(topic) {
            senders.retain(|sender| !sender.same_channel(&self.sender));
            if senders.is_empty() {
                mailboxes.remove(topic);
            }
        }
    }

    /// Waits for the next changes. It gives none if some may have been missed. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Vec<Change>> {
        let mut changes = Vec::new();
        self.receiver.recv_many(&mut changes, MAX_BURST).await;
        (changes.len() + self.receiver.len() < BACKLOG).then_some(changes)
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        for topic in std::mem::take(&mut self.topics) {
            self.unfollow(&topic);
        }
    }
}

#[cfg(test)]
mod tests {
    use millrace_protocol::Subject;

    use super::*;

    fn change(id: &str) -> Change {
        Change { subject: Subject::Job, id: id.to_owned(), action: "started".to_owned() }
    }

    #[tokio::test]
    async fn a_follower_hears_only_of_its_topics_and_leaves_nothing_behind() {
        let followers = Followers::default();
        let (mut link, mut browser) = (followers.admit(), followers.admit());
        link.follow(Topic::Thing("one".to_owned()));
        browser.follow(Topic::Organization("ours".to_owned()));
        for (organization, id) in [("ours", "two"), ("theirs", "three"), ("ours", "one")] {
            followers.tell(organization.to_owned(), &change(id));
        }
        assert_eq!(link.next().await, Some(vec![change("one")]));
        assert_eq!(browser.next().await, Some(vec![change("two"), change("one")]));
        drop((link, browser));
        assert!(followers.mailboxes().is_empty());
    }

    #[tokio::test]
    async fn a_follower_that_has_missed_something_is_told() {
        let followers = Followers::default();
        let mut follower = followers.admit();
        follower.follow(Topic::Thing("one".to_owned()));
        (0..=BACKLOG).for_each(|_| followers.tell("ours".to_owned(), &change("one")));
        assert_eq!(follower.next().await, None);
    }
}
