"""A program that joins its standard input and output to a loopback port: relay.py PORT

It exits with 0 when its input ends, and with 3 when the other side hangs up.
"""

import os
import socket
import sys
import threading


def forward_input(connection):
    while data := os.read(0, 65536):
        connection.sendall(data)
    os._exit(0)


def main():
    connection = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    threading.Thread(target=forward_input, args=(connection,), daemon=True).start()
    while data := connection.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    os._exit(3)


if __name__ == "__main__":
    main()
