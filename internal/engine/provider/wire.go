package provider

import (
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Function calls skip the SDK's server, which builds several loggers and a goroutine for each
// request. Its message types are internal to it, so they are reached by reflection.

const callFunctionMethod = "/tfplugin6.Provider/CallFunction"

var callResponseType = sync.OnceValue(func() protoreflect.MessageType {
	t, err := protoregistry.GlobalTypes.FindMessageByName("tfplugin6.CallFunction.Response")
	if err != nil {
		panic(err)
	}
	return t
})

func (s *Server) serveWireCall(message any) proto.Message {
	request := message.(proto.Message).ProtoReflect()
	list := request.Get(field(request, "arguments")).List()
	arguments := make([][]byte, list.Len())
	for i := range arguments {
		argument := list.Get(i).Message()
		arguments[i] = argument.Get(field(argument, "msgpack")).Bytes()
	}

	response := callResponseType().New()
	if result, err := s.call(request.Get(field(request, "name")).String(), arguments); err != nil {
		failure := response.Mutable(field(response, "error")).Message()
		// Protobuf refuses to send a string that is not UTF-8, and a Nix error may hold any bytes.
		failure.Set(field(failure, "text"), protoreflect.ValueOfString(strings.ToValidUTF8(err.Error(), "\uFFFD")))
	} else {
		value := response.Mutable(field(response, "result")).Message()
		value.Set(field(value, "msgpack"), protoreflect.ValueOfBytes(result))
	}
	return response.Interface()
}

func field(m protoreflect.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}
