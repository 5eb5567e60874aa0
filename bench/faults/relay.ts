import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A loopback port that passes connections on to another, and can cut them. */
export class Relay {
  private readonly sockets = new Set<Socket>();
  private cutAfter?: { readonly text: string; readonly done: () => void };
  private readonly server = createServer({ noDelay: true }, (client) => this.pass(client));

  private constructor(private readonly target: number) {}

  static async to(port: number): Promise<Relay> {
    const relay = new Relay(port);
    await once(relay.server.listen(0, '127.0.0.1'), 'listening');
    return relay;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  cutAll(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** The next answer that holds this text is lost, with its connection: the work is done, and nobody knows. */
  loseAnswer(text: string): Promise<void> {
    return new Promise((done) => (this.cutAfter = { text, done }));
  }

  async close(): Promise<void> {
    this.cutAll();
    await once(this.server.close(), 'close');
  }

  private pass(client: Socket): void {
    const server = connect({ port: this.target, host: '127.0.0.1', noDelay: true });
    for (const socket of [client, server]) {
      this.sockets.add(socket);
      socket.on('error', () => undefined);
      socket.on('close', () => {
        this.sockets.delete(socket);
        client.destroySoon();
        server.destroySoon();
      });
    }
    client.pipe(server);
    server.on('data', (chunk: Buffer) => {
      if (!this.cutAfter || !chunk.includes(this.cutAfter.text)) return void client.write(chunk);
      this.cutAfter.done();
      this.cutAfter = undefined;
      client.destroy();
      server.destroy();
    });
  }
}
