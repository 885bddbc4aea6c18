//! Any agent that speaks the Agent Client Protocol. Tandem knows none of its settings, so all goes through the protocol.

use agent_client_protocol_schema::v1::{EnvVariable, HttpHeader, McpServer, McpServerHttp, McpServerStdio};

use super::{Invocation, Setup};
use crate::account::{ToolServer, Transport};
use crate::cli::dialogue::{AcpDialogue, AcpMission};

pub(super) fn invocation(setup: &Setup) -> Invocation {
    let servers = [&setup.bridge_server()].into_iter().chain(&setup.servers).map(in_protocol).collect();
    let mission = AcpMission {
        servers,
        model: setup.model().map(String::from),
        has_other_models: setup.account.offered_models().len() > 1,
        ..setup.acp_mission()
    };
    let mut run = Invocation::speaking(mission);
    if let Some((variable, key)) = setup.account.key_env.as_deref().zip(setup.key) {
        run.env(variable, key);
    }
    run.write.clone_from(&setup.account.login);
    run
}

impl Invocation {
    pub(super) fn speaking(mission: AcpMission) -> Self {
        Self { dialogue: Some(Box::new(AcpDialogue::new(mission))), ..Self::default() }
    }
}

impl Setup<'_> {
    /// For an agent whose settings hold its servers and its model.
    pub(super) fn acp_mission(&self) -> AcpMission {
        AcpMission {
            client: self.client,
            prompt: self.launch.prompt.clone(),
            folder: self.launch.worktree.clone(),
            resumed: self.resumed().map(String::from),
            read_only: self.launch.read_only,
            servers: Vec::new(),
            model: None,
            has_other_models: false,
        }
    }
}

fn in_protocol(ToolServer { name, transport }: &ToolServer) -> McpServer {
    match transport {
        Transport::Stdio { program, args, env } => {
            let env = env.iter().map(|(name, value)| EnvVariable::new(name, value)).collect();
            McpServer::Stdio(McpServerStdio::new(name, program).args(args.clone()).env(env))
        }
        Transport::Http { url, headers } => {
            let headers = headers.iter().map(|(name, value)| HttpHeader::new(name, value)).collect();
            McpServer::Http(McpServerHttp::new(name, url).headers(headers))
        }
    }
}
