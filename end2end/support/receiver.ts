import * as crypto from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Post {
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Stands in for a push service, an ntfy server and a webhook's owner, on loopback. */
export class Receiver {
  url = "";
  readonly #posts: Post[] = [];
  readonly #server = createServer((incoming, outgoing) => {
    void buffer(incoming).then((body) => {
      this.#posts.push({ path: incoming.url ?? "", headers: incoming.headers, body });
      outgoing.writeHead(201).end();
    });
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.#server.listen(0, "127.0.0.1"), "listening");
    receiver.url = `http://127.0.0.1:${(receiver.#server.address() as AddressInfo).port}`;
    return receiver;
  }

  at(path: string): Post[] {
    return this.#posts.filter((post) => post.path === path);
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}

/** A browser's side of Web Push, on Node's own cryptography, so that it shares nothing with the server's. */
export class Subscriber {
  readonly #curve = crypto.createECDH("prime256v1");
  readonly #publicKey = this.#curve.generateKeys();
  readonly #auth = crypto.randomBytes(16);

  get keys(): { p256dh: string; auth: string } {
    return { p256dh: this.#publicKey.toString("base64url"), auth: this.#auth.toString("base64url") };
  }

  /** One record of RFC 8188, keyed as in RFC 8291. */
  decrypt(body: Buffer): string {
    const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const derive = (secret: Buffer, salt: Buffer, info: Buffer | string, length: number) =>
      Buffer.from(crypto.hkdfSync("sha256", secret, salt, info, length));
    const parties = Buffer.concat([Buffer.from("WebPush: info\0"), this.#publicKey, sender]);
    const material = derive(this.#curve.computeSecret(sender), this.#auth, parties, 32);
    const key = derive(material, salt, "Content-Encoding: aes128gcm\0", 16);
    const cipher = crypto.createDecipheriv("aes-128-gcm", key, derive(material, salt, "Content-Encoding: nonce\0", 12));
    cipher.setAuthTag(record.subarray(-16));
    const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
    return padded.subarray(0, padded.lastIndexOf(2)).toString();
  }
}

/** The key and the audience of a VAPID header. It throws unless that key signed it. */
export function vapidSender({ headers }: Post): { key: string; audience: string } {
  const [, signed, signature, key] = /^vapid t=(.+)\.(.+), k=(.+)$/.exec(headers.authorization ?? "") ?? [];
  const point = Buffer.from(key, "base64url");
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
  const signer = { key: { kty: "EC", crv: "P-256", x, y }, format: "jwk", dsaEncoding: "ieee-p1363" } as const;
  if (!crypto.verify("sha256", Buffer.from(signed), signer, Buffer.from(signature, "base64url"))) {
    throw new Error("The VAPID signature is wrong");
  }
  const claims = JSON.parse(Buffer.from(signed.split(".")[1], "base64url").toString()) as { aud: string };
  return { key, audience: claims.aud };
}

export function webhookSignature(secret: string, { headers, body }: Post): string {
  const hmac = crypto.createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"));
  hmac.update(`${String(headers["webhook-id"])}.${String(headers["webhook-timestamp"])}.`).update(body);
  return `v1,${hmac.digest("base64")}`;
}
