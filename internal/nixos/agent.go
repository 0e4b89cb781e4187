package nixos

import (
	"io"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// serveKey lends a private key to ssh as an agent, so that the key is never written to a file.
// It serves until the listener is closed.
func serveKey(socket, privateKey string) (io.Closer, ssh.PublicKey, error) {
	key, err := ssh.ParseRawPrivateKey([]byte(privateKey))
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, nil, err
	}
	keyring := agent.NewKeyring().(agent.ExtendedAgent)
	if err := keyring.Add(agent.AddedKey{PrivateKey: key}); err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, nil, err
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go serveAgent(connection, keyring)
		}
	}()
	return listener, signer.PublicKey(), nil
}

func serveAgent(connection net.Conn, keyring agent.ExtendedAgent) {
	defer connection.Close()
	keys := keyring
	if users, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		defer users.Close()
		keys = chainedAgent{keyring, agent.NewClient(users)}
	}
	_ = agent.ServeAgent(keys, connection) // It ends with an error when ssh hangs up.
}

// chainedAgent also offers the keys of the user's agent, which a jump host may need.
type chainedAgent struct {
	agent.ExtendedAgent
	users agent.ExtendedAgent
}

func (a chainedAgent) List() ([]*agent.Key, error) {
	ours, err := a.ExtendedAgent.List()
	theirs, _ := a.users.List()
	return append(ours, theirs...), err
}

func (a chainedAgent) SignWithFlags(key ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	if signature, err := a.ExtendedAgent.SignWithFlags(key, data, flags); err == nil {
		return signature, nil
	}
	return a.users.SignWithFlags(key, data, flags)
}
