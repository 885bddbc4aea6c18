// A real OpenID provider on loopback. Only its login page is ours, and what a test does to spoil a token.
import { generateKeyPairSync, type KeyObject, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const CLIENT_SECRET = "made-up-client-secret-0042";
const DAY = 86_400;

interface Person {
  email: string;
  email_verified: boolean;
  name?: string;
  groups?: string[];
}

interface Tokens {
  id_token?: string;
  refresh_token?: string;
}

export class IdentityProvider {
  /** By subject. Deleting someone removes them. */
  readonly people = new Map<string, Person>();
  /** It answers 503, as its load balancer would. */
  away = false;
  givesRefreshTokens = true;
  /** Claims that replace those of each ID token, under a good signature. */
  spoiled?: object;
  /** Every one that it has given out. Each works once. */
  readonly refreshTokens: string[] = [];
  readonly #server = createServer((request, response) => void this.#answer(request, response));
  #provider?: Provider;
  #callback = "";

  static async start(): Promise<IdentityProvider> {
    const provider = new IdentityProvider();
    await once(provider.#server.listen(0, "127.0.0.1"), "listening");
    return provider;
  }

  /** Another site than the board's, as a real one is, so that the browser treats cookies as it would there. */
  get issuer(): string {
    return `http://localhost:${(this.#server.address() as AddressInfo).port}`;
  }

  register(host: string): void {
    this.#callback = `${host}/api/v1/oidc/callback`;
    this.rotateKey();
  }

  /** Starts over with another signing key. */
  rotateKey(): void {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const grant_types = ["authorization_code", "refresh_token"];
    this.#provider = new Provider(this.issuer, {
      clients: [{ client_id: "tandem", client_secret: CLIENT_SECRET, redirect_uris: [this.#callback], grant_types }],
      jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
      cookies: { keys: [randomUUID()] },
      claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      rotateRefreshToken: true,
      issueRefreshToken: (_, __, code) => this.givesRefreshTokens && code.scopes.has("offline_access"),
      ttl: { AccessToken: DAY, Grant: DAY, IdToken: DAY, Interaction: DAY, RefreshToken: DAY, Session: DAY },
      findAccount: (_, sub) => {
        const person = this.people.get(sub);
        return person && { accountId: sub, claims: () => ({ sub, ...person }) };
      },
      renderError: (context, out) => void (context.body = out),
    });
    this.#provider.use(async (context, next) => {
      await next();
      if (context.path !== "/token") return;
      const tokens = context.body as Tokens;
      if (tokens.refresh_token) this.refreshTokens.push(tokens.refresh_token);
      if (tokens.id_token && this.spoiled) tokens.id_token = resigned(tokens.id_token, this.spoiled, privateKey);
    });
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [provider, url] = [this.#provider, new URL(request.url ?? "/", this.issuer)];
    if (!provider || this.away) return void response.writeHead(503).end();
    if (!url.pathname.startsWith("/interaction/")) return provider.callback()(request, response);
    const accountId = url.searchParams.get("login");
    const form = '<form><input name="login" aria-label="Login"><button>Continue</button></form>';
    if (!accountId) return void response.writeHead(200, { "content-type": "text/html" }).end(form);
    const grant = new provider.Grant({ accountId, clientId: "tandem" });
    grant.addOIDCScope(String((await provider.interactionDetails(request, response)).params.scope));
    await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  }
}

function resigned(token: string, changes: object, key: KeyObject): string {
  const [header, payload] = token.split(".");
  const claims = { ...(JSON.parse(Buffer.from(payload, "base64url").toString()) as object), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}
