//! Takes a person's messages to a running agent, and brings back that it has them and what it said.

use agents::{Acknowledgement, Letter, Mailbox};
use shared::MessageId;
use tokio::sync::mpsc::UnboundedReceiver;

use super::Mission;

impl Mission {
    /// Posts messages for as long as it is polled. If that fails, Tandem's replies carry them instead.
    pub(super) async fn post_messages(&self, mailbox: Mailbox) -> std::convert::Infallible {
        while let Ok(relays) = self.link().next_messages(self.lease()).await {
            for relay in relays {
                let caption = format!("{}: {}", relay.from, relay.text);
                mailbox.post(Letter { number: relay.id.0, text: relay.worded(), caption });
            }
        }
        std::future::pending().await
    }

    /// Ends once the run has ended and the server has heard it all. The rules repeat a step that missed a message.
    pub(super) async fn pass_back(&self, mut acknowledgements: UnboundedReceiver<Acknowledgement>) {
        let (link, lease) = (self.link(), self.lease());
        while let Some(acknowledgement) = acknowledgements.recv().await {
            let passed = match acknowledgement {
                Acknowledgement::Briefed => link.confirm_messages(lease, self.view().message_ids()).await,
                Acknowledgement::Taken(number) => link.confirm_messages(lease, vec![MessageId(number)]).await,
                Acknowledgement::Replied(words) => link.respond(lease, &words).await,
            };
            passed
                .unwrap_or_else(|error| self.log.say(&format!("The server did not take word of a message: {error:#}")));
        }
    }
}
